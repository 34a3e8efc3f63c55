//! Loads what a batch of lookups will need. The loads do not depend on each other, so their cache misses overlap.

use std::hint::black_box;

use super::{Mask, Row, Table};
use crate::atom::Atom;

/// Fewer rows than this are in the cache anyway.
pub const FEWEST_WARMED: usize = if cfg!(debug_assertions) { 4 } else { 1 << 14 };

impl<E> Table<E> {
    #[inline]
    pub fn is_large(&self) -> bool {
        self.entries.len() >= FEWEST_WARMED
    }

    /// Whether a key with these slots can be looked up in something that is large by itself.
    pub fn can_warm(&self, mask: Mask) -> bool {
        self.groups.iter().any(|group| {
            let mut masks = group.indexes.iter().map(|index| index.by).chain([group.mask]);
            group.rows.len() >= FEWEST_WARMED && masks.any(|own| own != 0 && own & !mask == 0)
        })
    }

    /// Each key is a mask, and as many `values` as a row has. `read` reads both ends of an entry.
    pub fn warm(&self, masks: &[Mask], values: &[Atom], read: impl Fn(&E) -> u64) {
        let (mut hashes, mut rows) = (vec![0; masks.len() + 1], Vec::with_capacity(2 * masks.len()));
        for group in &self.groups {
            let indexes = group.indexes.iter().map(|index| (index.by, index.heads()));
            for (mask, table) in [(group.mask, &group.rows)].into_iter().chain(indexes) {
                // With no branch, since which keys fit is anybody's guess.
                let mut fitting = 0;
                for (own, values) in masks.iter().zip(values.chunks_exact(self.keys.width())) {
                    hashes[fitting] = self.keys.hash(values, mask);
                    fitting += usize::from(own & mask == mask);
                }
                for &hash in &hashes[..fitting] {
                    if let Some(&row) = table.find(hash, |_| true) {
                        rows.push(row);
                    }
                }
            }
        }
        self.warm_rows(&rows, read);
    }

    pub(super) fn warm_rows(&self, rows: &[Row], read: impl Fn(&E) -> u64) {
        let mut sum = 0;
        for &row in rows {
            sum ^= self.keys.of(row)[0].bits() ^ read(&self.entries[row.index()]);
        }
        for index in self.groups.iter().flat_map(|group| &group.indexes) {
            rows.iter().for_each(|&row| sum ^= index.after(row).index() as u64);
        }
        black_box(sum);
    }
}
