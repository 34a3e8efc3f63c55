//! A table by event that is small however many events the spec has, since each property has several.

use std::sync::Arc;

use language::spec::EventId;

/// An item for each of some events, and one for all others.
#[derive(Clone, Debug)]
pub struct ByEvent<T> {
    /// Indexes into `items`.
    places: Arc<[u16]>,
    /// The first is that of all others.
    items: Vec<T>,
}

const _: () = assert!(language::limits::PATTERNS + 2 < u16::MAX as usize);

impl<T: Default> Default for ByEvent<T> {
    fn default() -> Self {
        Self { places: Arc::default(), items: vec![T::default()] }
    }
}

impl<T: Default> ByEvent<T> {
    /// An event may be named more than once.
    pub fn new(events: impl Iterator<Item = EventId>, mut item: impl FnMut(EventId) -> T) -> Self {
        let (mut places, mut items) = (Vec::new(), vec![T::default()]);
        for event in events {
            places.resize(places.len().max(event.0 + 1), 0);
            if places[event.0] == 0 {
                places[event.0] = items.len() as u16;
                items.push(item(event));
            }
        }
        Self { places: places.into(), items }
    }
}

impl<T> ByEvent<T> {
    #[inline(always)]
    pub fn get(&self, event: EventId) -> &T {
        &self.items[self.places.get(event.0).map_or(0, |&place| usize::from(place))]
    }

    /// Those that have an item of their own, in order.
    pub fn events(&self) -> impl Iterator<Item = EventId> {
        (0..self.places.len()).filter(|&event| self.places[event] != 0).map(EventId)
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn map<U>(&self, item: impl FnMut(&T) -> U) -> ByEvent<U> {
        ByEvent { places: self.places.clone(), items: self.items.iter().map(item).collect() }
    }
}
