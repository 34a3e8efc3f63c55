//! A table by event that is small however many events the spec has, since each property has several.

use std::collections::BTreeSet;
use std::sync::Arc;

use language::spec::EventId;

/// The index of the item of all other events. Those of `startup` and `shutdown` are their ids.
const OTHERS: usize = EventId::SHUTDOWN.0 + 1;

/// An item for `startup`, for `shutdown` and for each of some declared events, and one for all others.
#[derive(Clone, Debug)]
pub struct ByEvent<T> {
    /// The lowest id of those that are declared.
    first: usize,
    /// Indexes into `items`, for the ids from `first` on. The tables of a property share them.
    places: Arc<[u16]>,
    /// Those of declared events are in the order of their ids.
    items: Vec<T>,
}

const _: () = assert!(language::limits::PATTERNS + OTHERS < u16::MAX as usize);

impl<T: Default> Default for ByEvent<T> {
    fn default() -> Self {
        Self::new(std::iter::empty(), |_| T::default())
    }
}

impl<T: Default> ByEvent<T> {
    /// An event may be named more than once.
    pub fn new(events: impl Iterator<Item = EventId>, item: impl FnMut(EventId) -> T) -> Self {
        let ids = BTreeSet::from_iter(events.map(|event| event.0).filter(|&id| id >= OTHERS));
        let first = ids.first().copied().unwrap_or(OTHERS);
        let mut places = vec![OTHERS as u16; ids.last().map_or(0, |last| last + 1 - first)];
        for (place, id) in (OTHERS as u16 + 1..).zip(ids) {
            places[id - first] = place;
        }
        ByEvent::<()> { first, places: places.into(), items: Vec::new() }.alike(item)
    }
}

impl<T> ByEvent<T> {
    #[inline(always)]
    pub fn get(&self, event: EventId) -> &T {
        let place = self.places.get(event.0.wrapping_sub(self.first));
        &self.items[place.map_or(event.0.min(OTHERS), |&place| usize::from(place))]
    }

    /// Those that have an item of their own, in order.
    pub fn events(&self) -> impl Iterator<Item = EventId> {
        let declared = (self.first..).zip(self.places.iter()).filter(|&(_, &place)| usize::from(place) != OTHERS);
        (0..OTHERS).chain(declared.map(|(id, _)| id)).map(EventId)
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Another table for the same events.
    pub fn alike<U: Default>(&self, item: impl FnMut(EventId) -> U) -> ByEvent<U> {
        let mut items = Vec::from_iter(self.events().map(item));
        items.insert(OTHERS, U::default());
        items.shrink_to_fit();
        ByEvent { first: self.first, places: self.places.clone(), items }
    }

    pub fn map<U>(&self, item: impl FnMut(&T) -> U) -> ByEvent<U> {
        ByEvent { first: self.first, places: self.places.clone(), items: self.items.iter().map(item).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_spans_only_its_declared_events_and_shares_that() {
        let table = ByEvent::new([9002, 1, 9000, 9002].map(EventId).into_iter(), |event| Some(event.0));
        let found = [0, 1, 2, 8999, 9000, 9001, 9002, 9003].map(|id| *table.get(EventId(id)));
        assert_eq!(found, [Some(0), Some(1), None, None, Some(9000), None, Some(9002), None]);
        assert_eq!(table.places.len(), 3);
        assert!(Arc::ptr_eq(&table.places, &table.alike(|_| ()).places));
    }
}
