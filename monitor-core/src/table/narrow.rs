//! The usual table: keys of one or two values, all of them total, and no index.
//!
//! Hashing, finding a row and changing it are apart, so that each can be a short loop over a batch. The processor then
//! overlaps the loads of several records, which it has no room for in one long loop.

use hashbrown::HashTable;

use super::keys::Keys;
use super::{Group, Mask, Row, Table};
use crate::atom::Atom;

/// Rows that are back at the root's entry are dropped once there may be this many, or a sixteenth of all.
const LEAST_SWEPT: usize = 1024;

/// A key. If it has one value, the second is [`Atom::UNBOUND`].
type Pair = [Atom; 2];

/// A key on its way to its row.
#[derive(Clone, Copy)]
pub struct Lookup {
    key: Pair,
    hash: u64,
    guess: Row,
}

pub struct Narrow<'t, E> {
    keys: &'t mut Keys,
    entries: &'t mut Vec<E>,
    rows: &'t mut HashTable<Row>,
    has_two: bool,
    idle: &'t mut usize,
}

impl<E> Table<E> {
    /// How many rows wait for [`Narrow::sweep`].
    pub fn idle_rows(&self, same: impl Fn(&E, &E) -> bool) -> usize {
        let rows = self.keys.rows().skip(1).take_while(|_| self.idle > 0);
        rows.filter(|row| same(&self.entries[row.index()], &self.entries[0])).count().min(self.idle)
    }

    #[inline]
    pub fn narrow(&mut self) -> Option<Narrow<'_, E>> {
        let Self { keys, entries, groups, total, idle, .. } = self;
        let [Group { mask, rows, indexes }] = &mut groups[..] else { return None };
        (mask == total && *mask <= 0b11 && indexes.is_empty()).then_some(Narrow {
            keys,
            entries,
            rows,
            has_two: *mask == 0b11,
            idle,
        })
    }
}

impl<E: Clone + Default> Narrow<'_, E> {
    #[inline(always)]
    fn mask(&self) -> Mask {
        1 | Mask::from(self.has_two) << 1
    }

    #[inline(always)]
    pub fn look_up(&self, key: Pair) -> Lookup {
        Lookup { key, hash: self.keys.hash(&key, self.mask()), guess: Row::ROOT }
    }

    /// Guesses the row by the hash alone.
    #[inline(always)]
    pub fn guess(&self, lookup: &mut Lookup) {
        lookup.guess = self.rows.find(lookup.hash, |_| true).copied().unwrap_or(Row::ROOT);
    }

    #[inline(always)]
    fn has(&self, row: Row, [first, second]: Pair) -> bool {
        self.keys.pairs().get(row.index()).is_some_and(|own| own[0] == first && own[1] == second)
    }

    /// Steps the entry of a key, however wrong or old the guess. Returns what `step` does, which is false if it has
    /// changed nothing. `settle` makes an entry that can do with the root's the same as that, and says whether it did.
    ///
    /// Such a row stays until [`Self::sweep`]. Its key is likely to come again, and no branch then depends on the event.
    #[inline(always)]
    pub fn update(
        &mut self,
        &Lookup { key, hash, guess }: &Lookup,
        step: impl FnOnce(&mut E) -> bool,
        settle: impl Fn(&mut E, &E) -> bool,
    ) -> bool {
        let search = || self.rows.find(hash, |&row| self.has(row, key)).copied().unwrap_or(Row::ROOT);
        let row = if self.has(guess, key) { guess } else { search() };
        if row == Row::ROOT {
            let mut entry = self.entries[0].clone();
            let has_stepped = step(&mut entry);
            if !settle(&mut entry, &self.entries[0]) {
                self.insert(key, hash, entry);
            }
            return has_stepped;
        }
        let (root, others) = self.entries.split_at_mut(1);
        let entry = &mut others[row.index() - 1];
        let has_stepped = step(entry);
        *self.idle += usize::from(settle(entry, &root[0]));
        has_stepped
    }

    /// Drops the rows that can do with the root's entry, if there may be many.
    #[inline]
    pub fn sweep(&mut self, same: impl Fn(&E, &E) -> bool) {
        if *self.idle < LEAST_SWEPT.max(self.entries.len() / 16) {
            return;
        }
        *self.idle = 0;
        let is_idle = |&row: &Row| row != Row::ROOT && same(&self.entries[row.index()], &self.entries[0]);
        for row in Vec::from_iter(self.keys.rows().filter(is_idle)) {
            self.remove(self.keys.hash(self.keys.of(row), self.mask()), row);
        }
    }

    #[inline(always)]
    fn insert(&mut self, key: Pair, hash: u64, entry: E) {
        let (row, mask) = (self.keys.insert(&key), self.mask());
        self.keys.enter(self.rows, mask, hash, row);
        match self.entries.get_mut(row.index()) {
            Some(vacant) => *vacant = entry,
            None => self.entries.push(entry),
        }
    }

    #[inline(always)]
    fn remove(&mut self, hash: u64, row: Row) {
        if let Ok(entry) = self.rows.find_entry(hash, |&other| other == row) {
            entry.remove();
        }
        self.keys.remove(row);
        self.entries[row.index()] = E::default();
    }
}
