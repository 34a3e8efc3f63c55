//! The usual table: keys of one or two values, all of them total, and no index.
//!
//! Finding a row is apart from changing it. Searches that write nothing overlap in the processor, while one that
//! follows a write to a row that has yet to be found must wait for it.

use hashbrown::HashTable;

use super::keys::Keys;
use super::{Group, Mask, Row, Table};
use crate::atom::Atom;

/// A key. If it has one value, the second is [`Atom::UNBOUND`].
pub type Pair = [Atom; 2];

pub struct Narrow<'t, E> {
    keys: &'t mut Keys,
    entries: &'t mut Vec<E>,
    rows: &'t mut HashTable<Row>,
    has_two: bool,
}

impl<E> Table<E> {
    #[inline]
    pub fn narrow(&mut self) -> Option<Narrow<'_, E>> {
        let Self { keys, entries, groups, total, .. } = self;
        let [Group { mask, rows, indexes }] = &mut groups[..] else { return None };
        (mask == total && *mask <= 0b11 && indexes.is_empty()).then_some(Narrow {
            keys,
            entries,
            rows,
            has_two: *mask == 0b11,
        })
    }
}

impl<E: Clone + Default> Narrow<'_, E> {
    #[inline(always)]
    fn mask(&self) -> Mask {
        1 | Mask::from(self.has_two) << 1
    }

    /// The row with this key, or else the root.
    #[inline(always)]
    pub fn find(&self, key: Pair) -> Row {
        self.search(self.keys.hash(&key, self.mask()), key).unwrap_or(Row::ROOT)
    }

    #[inline(always)]
    fn search(&self, hash: u64, key: Pair) -> Option<Row> {
        self.rows.find(hash, |&row| self.has(row, key)).copied()
    }

    #[inline(always)]
    fn has(&self, row: Row, [first, second]: Pair) -> bool {
        self.keys.pairs().get(row.index()).is_some_and(|own| own[0] == first && own[1] == second)
    }

    /// Steps the entry of a key, which was [found](Self::find) in the row `hint` a while ago. Returns what `step` does,
    /// which is false if it has changed nothing. `same` is whether an entry can do with that of the root.
    #[inline(always)]
    pub fn update(
        &mut self,
        key: Pair,
        hint: Row,
        step: impl FnOnce(&mut E) -> bool,
        same: impl Fn(&E, &E) -> bool,
    ) -> bool {
        let row = if self.has(hint, key) { hint } else { self.find(key) };
        if row == Row::ROOT {
            let mut entry = self.entries[0].clone();
            let has_stepped = step(&mut entry);
            if !same(&entry, &self.entries[0]) {
                self.insert(key, entry);
            }
            return has_stepped;
        }
        let has_stepped = step(&mut self.entries[row.index()]);
        if same(&self.entries[row.index()], &self.entries[0]) {
            self.remove(key, row);
        }
        has_stepped
    }

    #[inline(always)]
    fn insert(&mut self, key: Pair, entry: E) {
        let (row, mask) = (self.keys.insert(&key), self.mask());
        self.keys.enter(self.rows, mask, self.keys.hash(&key, mask), row);
        match self.entries.get_mut(row.index()) {
            Some(vacant) => *vacant = entry,
            None => self.entries.push(entry),
        }
    }

    #[inline(always)]
    fn remove(&mut self, key: Pair, row: Row) {
        if let Ok(entry) = self.rows.find_entry(self.keys.hash(&key, self.mask()), |&other| other == row) {
            entry.remove();
        }
        self.keys.remove(row);
        self.entries[row.index()] = E::default();
    }
}
