//! The keys of a table's rows, packed side by side.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

use super::key::{Key, Mask, slots};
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

#[derive(Clone, Debug, Default)]
pub struct Keys {
    width: usize,
    values: Vec<Atom>,
    vacant: Vec<Row>,
    hasher: RandomState,
}

impl Keys {
    pub fn new(slots: usize) -> Self {
        Self { width: slots.max(1), ..Self::default() }
    }

    #[inline]
    pub fn of(&self, row: Row) -> &[Atom] {
        &self.values[row.index() * self.width..][..self.width]
    }

    #[inline]
    pub fn hash(&self, values: &[Atom], mask: Mask) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        slots(mask).for_each(|slot| hasher.write_u64(values[slot].bits()));
        hasher.finish()
    }

    /// Whether a row has these values in the slots of `mask`.
    #[inline]
    pub fn agrees(&self, row: Row, values: &[Atom], mask: Mask) -> bool {
        let own = self.of(row);
        slots(mask).all(|slot| own[slot] == values[slot])
    }

    #[inline]
    pub fn insert(&mut self, key: &Key) -> Row {
        let values = &key.values()[..self.width];
        let Some(row) = self.vacant.pop() else {
            self.values.extend(values);
            return Row(u32::try_from(self.values.len() / self.width - 1).expect("memory runs out first"));
        };
        self.values[row.index() * self.width..].iter_mut().zip(values).for_each(|(own, &value)| *own = value);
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
