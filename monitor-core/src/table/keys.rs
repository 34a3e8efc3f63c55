//! The keys of a table's rows, packed side by side.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::key::{Mask, slots};
use crate::atom::Atom;

/// The number of a row. It is used again once the row is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Row(u32);

impl Row {
    /// The row with no values, which every table has.
    pub const ROOT: Self = Self(0);
    pub(super) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Most keys have one or two slots, which are handled with no loop or branch.
const USUAL_SLOTS: usize = 2;

#[derive(Clone, Debug)]
pub struct Keys {
    width: usize,
    values: Vec<Atom>,
    vacant: Vec<Row>,
    seeds: [u64; 2],
}

/// The bits of the first slots, or 0 for those outside a mask.
#[inline]
fn usual(values: &[Atom], mask: Mask) -> [u64; USUAL_SLOTS] {
    // One load of both would have to wait until the stores that have just made the key are done.
    [0, 1].map(|slot| select_unpredictable(mask >> slot & 1 != 0, &values[slot], &Atom::LEAST).bits())
}

impl Keys {
    pub fn new(slots: usize) -> Self {
        let seeds = [0, 1].map(|number| RandomState::default().hash_one(number));
        Self { width: slots.max(USUAL_SLOTS), values: Vec::new(), vacant: Vec::new(), seeds }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Adds a row to a table that is hashed by the slots of `mask`.
    #[inline(always)]
    pub fn enter(&self, table: &mut HashTable<Row>, mask: Mask, hash: u64, row: Row) {
        if table.len() == table.capacity() {
            self.make_room(table, mask);
        }
        table.insert_unique(hash, row, |&row| self.hash(self.of(row), mask));
    }

    /// The table's own way would read the keys in no order, and wait for each.
    #[cold]
    fn make_room(&self, table: &mut HashTable<Row>, mask: Mask) {
        if table.len() < self.values.len() / self.width / 64 {
            return;
        }
        let (rows, capacity) = (self.in_order(table), table.len() + table.len() / 2 + 1);
        *table = HashTable::new();
        table.reserve(capacity, |_| 0);
        for row in rows {
            table.insert_unique(self.hash(self.of(row), mask), row, |&row| self.hash(self.of(row), mask));
        }
    }

    /// The rows of a table, by their numbers.
    pub fn in_order(&self, table: &HashTable<Row>) -> impl Iterator<Item = Row> + use<> {
        let mut is_there = vec![0_u64; (self.values.len() / self.width).div_ceil(64)];
        table.iter().for_each(|row| is_there[row.index() / 64] |= 1 << (row.index() % 64));
        (0..).step_by(64).zip(is_there).flat_map(|(first, mut bits)| {
            std::iter::from_fn(move || {
                let row = (bits != 0).then(|| Row(first + bits.trailing_zeros()));
                bits &= bits.wrapping_sub(1);
                row
            })
        })
    }

    #[inline]
    pub fn of(&self, row: Row) -> &[Atom] {
        &self.values[row.index() * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn hash(&self, values: &[Atom], mask: Mask) -> u64 {
        let mix = |left, right| self.mix(left, right);
        let [first, second] = usual(values, mask);
        let rest = slots(mask >> USUAL_SLOTS).map(|slot| values[USUAL_SLOTS + slot].bits());
        // One multiplication leaves values that count up in clusters.
        mix(rest.fold(mix(first, second), mix), 0)
    }

    #[inline(always)]
    fn mix(&self, left: u64, right: u64) -> u64 {
        let product = u128::from(left ^ self.seeds[0]) * u128::from(right ^ self.seeds[1]);
        product as u64 ^ (product >> u64::BITS) as u64
    }

    /// The values of each row, where a row has no more than the usual slots.
    #[inline(always)]
    pub fn pairs(&self) -> &[[Atom; USUAL_SLOTS]] {
        debug_assert_eq!(self.width, USUAL_SLOTS);
        self.values.as_chunks().0
    }

    /// Whether a row has these values in the slots of `mask`.
    #[inline(always)]
    pub fn agrees(&self, row: Row, values: &[Atom], mask: Mask) -> bool {
        let own = self.of(row);
        let ([first, second], [its_first, its_second]) = (usual(own, mask), usual(values, mask));
        (first ^ its_first) | (second ^ its_second) == 0
            && slots(mask >> USUAL_SLOTS).all(|slot| own[USUAL_SLOTS + slot] == values[USUAL_SLOTS + slot])
    }

    #[inline]
    pub fn insert(&mut self, values: &[Atom]) -> Row {
        let values = &values[..self.width];
        let Some(row) = self.vacant.pop() else {
            self.values.extend(values);
            return Row(u32::try_from(self.values.len() / self.width - 1).expect("memory runs out first"));
        };
        match &mut self.values[row.index() * self.width..][..self.width] {
            [first, second] => (*first, *second) = (values[0], values[1]),
            own => own.copy_from_slice(values),
        }
        row
    }

    #[inline]
    pub fn remove(&mut self, row: Row) {
        self.values[row.index() * self.width] = Atom::VACANT;
        self.vacant.push(row);
    }

    pub fn is_vacant(&self, row: Row) -> bool {
        self.of(row)[0] == Atom::VACANT
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width - self.vacant.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..(self.values.len() / self.width) as u32).map(Row).filter(|&row| !self.is_vacant(row))
    }
}
