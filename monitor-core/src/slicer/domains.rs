//! The values that each quantified variable has had.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::atom::Atom;
use crate::shedding::hashed;
use crate::table::{Key, Layout, Mask, slots};

/// They are kept only for the `tracked` slots. A slice that lacks the value of any other cannot fail, so nothing ever
/// asks for those, and memory can stay flat.
#[derive(Clone)]
pub struct Domains {
    pub tracked: Mask,
    /// By slot, each value with the index of the record that brought it.
    values: Vec<IndexMap<Atom, u64, RandomState>>,
}

impl Domains {
    pub fn new(variables: usize, tracked: Mask) -> Self {
        Self { tracked, values: vec![IndexMap::default(); variables] }
    }

    /// Returns whether it is new.
    pub fn add(&mut self, slot: usize, value: Atom, record: u64) -> bool {
        let known = self.values[slot].len();
        self.values[slot].entry(value).or_insert(record);
        self.values[slot].len() > known
    }

    pub fn of(&self, slot: usize) -> impl ExactSizeIterator<Item = Atom> {
        self.values[slot].keys().copied()
    }

    pub fn has(&self, slot: usize, value: Atom) -> bool {
        self.tracked & 1 << slot == 0 || self.values[slot].contains_key(&value)
    }

    /// Whether a key has a value for every variable, and all of them have appeared.
    pub fn is_complete(&self, key: &Key) -> bool {
        (0..self.values.len()).all(|slot| key.get(slot).is_some_and(|value| self.has(slot, value)))
    }

    /// Sorts bindings from the oldest, which is the first to have had all its values.
    pub fn age(&self, values: &[Atom]) -> Vec<u64> {
        let arrivals = self.values.iter().zip(values).map(|(known, value)| known.get_full(value));
        let (places, records): (Vec<_>, Vec<_>) = arrivals
            .map(|arrival| arrival.map_or((u64::MAX, u64::MAX), |(place, _, &record)| (place as u64, record)))
            .unzip();
        records.into_iter().max().into_iter().chain(places).collect()
    }

    /// The complete keys that extend one.
    pub fn completions<'a>(&'a self, layout: &'a Layout, key: &'a Key) -> impl Iterator<Item = Key> + 'a {
        let missing: Vec<_> = slots(!key.mask() & ((1 << self.values.len()) - 1)).collect();
        debug_assert!(
            missing.iter().all(|slot| self.tracked & 1 << slot != 0),
            "a slice fails without an untracked value"
        );
        let has_appeared = (0..self.values.len()).all(|slot| key.get(slot).is_none_or(|value| self.has(slot, value)));
        let count = missing
            .iter()
            .fold(u128::from(has_appeared), |count, &slot| count.saturating_mul(self.values[slot].len() as u128));
        (0..count).filter_map(move |mut number| {
            let values = missing.iter().rev().map(|&slot| {
                let place = number % self.values[slot].len() as u128;
                number /= self.values[slot].len() as u128;
                (slot, *self.values[slot].get_index(place as usize).expect("it is below the length").0)
            });
            layout.extend(key, values)
        })
    }

    pub fn bytes(&self) -> usize {
        self.values.iter().map(|known| known.len() * size_of::<[u64; 3]>() + hashed::<usize>(known.capacity())).sum()
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.values.iter().flat_map(IndexMap::keys).copied().for_each(hold);
    }
}
