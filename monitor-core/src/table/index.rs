//! Finds the rows of one mask by some of their values.

use hashbrown::HashTable;

use super::Topics;
use super::key::Mask;
use super::keys::{Keys, Row};
use crate::atom::Atom;
use crate::monitor::BATCH;
use crate::shedding::hashed;

#[derive(Clone, Copy, Debug)]
struct Link {
    before: Row,
    after: Row,
}

const ALONE: Link = Link { before: Row::NONE, after: Row::NONE };

/// Lists of the rows that agree in the slots of `by`. It has only rows that care about one of `topics`, so that an
/// event never visits the slices that would ignore it.
#[derive(Clone, Debug)]
pub struct Index {
    pub by: Mask,
    pub topics: Topics,
    heads: HashTable<Row>,
    /// By row. It stays empty while no list is longer than one.
    links: Vec<Link>,
}

impl Index {
    pub fn of(by: Mask, topics: Topics, keys: &Keys, rows: &[Row]) -> Self {
        let mut index = Self { by, topics, heads: HashTable::with_capacity(rows.len()), links: Vec::new() };
        for batch in rows.chunks(BATCH) {
            // These loads do not depend on each other, so their cache misses overlap.
            let is_taken = |&&row: &&Row| index.heads.find(keys.hash(keys.of(row), by), |_| true).is_some();
            std::hint::black_box(batch.iter().filter(is_taken).count());
            batch.iter().for_each(|&row| index.insert(keys, row));
        }
        index.heads.shrink_to_fit(|&head| keys.hash(keys.of(head), by));
        index
    }

    #[inline]
    fn link(&self, row: Row) -> Link {
        self.links.get(row.index()).copied().unwrap_or(ALONE)
    }

    #[inline]
    pub fn after(&self, row: Row) -> Row {
        self.link(row).after
    }

    pub fn bytes(&self) -> usize {
        hashed::<Row>(self.heads.capacity()) + size_of_val(&self.links[..])
    }

    pub fn heads(&self) -> &HashTable<Row> {
        &self.heads
    }

    fn link_mut(&mut self, row: Row) -> &mut Link {
        if row.index() >= self.links.len() {
            self.links.resize(row.index() + 1, ALONE);
        }
        &mut self.links[row.index()]
    }

    #[inline]
    pub fn head(&self, keys: &Keys, values: &[Atom]) -> Option<Row> {
        self.heads.find(keys.hash(values, self.by), |&head| keys.agrees(head, values, self.by)).copied()
    }

    #[inline]
    pub fn rows(&self, keys: &Keys, values: &[Atom]) -> impl Iterator<Item = Row> + use<'_> {
        std::iter::successors(self.head(keys, values), |&row| {
            Some(self.link(row).after).filter(|&row| row != Row::NONE)
        })
    }

    /// Adds or removes a row whose interests have changed.
    #[inline]
    pub fn follow(&mut self, keys: &Keys, row: Row, before: Topics, after: Topics) {
        match (self.topics & before != 0, self.topics & after != 0) {
            (false, true) => self.insert(keys, row),
            (true, false) => self.remove(keys, row),
            _ => {}
        }
    }

    pub fn insert(&mut self, keys: &Keys, row: Row) {
        let (by, values) = (self.by, keys.of(row));
        let hash = keys.hash(values, by);
        let Some(&head) = self.heads.find(hash, |&head| keys.agrees(head, values, by)) else {
            return keys.enter(&mut self.heads, by, hash, row);
        };
        let after = std::mem::replace(&mut self.link_mut(head).after, row);
        *self.link_mut(row) = Link { before: head, after };
        if after != Row::NONE {
            self.link_mut(after).before = row;
        }
    }

    fn remove(&mut self, keys: &Keys, row: Row) {
        let Link { before, after } =
            self.links.get_mut(row.index()).map_or(ALONE, |link| std::mem::replace(link, ALONE));
        if after != Row::NONE {
            self.link_mut(after).before = before;
        }
        if before != Row::NONE {
            self.link_mut(before).after = after;
        } else if let Ok(mut head) = self.heads.find_entry(keys.hash(keys.of(row), self.by), |&head| head == row) {
            if after == Row::NONE {
                head.remove();
            } else {
                *head.get_mut() = after;
            }
        }
    }
}
