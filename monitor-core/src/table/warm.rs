//! Loads what a batch of lookups will need. The loads do not depend on each other, so their cache misses overlap.

use std::hint::black_box;

use super::{Key, Row, Table};

impl<E> Table<E> {
    /// `read` reads both ends of an entry.
    pub fn warm(&self, keys: &[Key], read: impl Fn(&E) -> u64) {
        let (mut hashes, mut rows, mut sum) =
            (Vec::with_capacity(keys.len()), Vec::<Row>::with_capacity(keys.len()), 0);
        for group in &self.groups {
            let indexes = group.indexes.iter().map(|index| (index.by, index.heads()));
            for (mask, table) in [(group.mask, &group.rows)].into_iter().chain(indexes) {
                let fitting = keys.iter().filter(|key| key.mask() & mask == mask);
                hashes.extend(fitting.map(|key| self.keys.hash(key.values(), mask)));
                rows.extend(hashes.drain(..).filter_map(|hash| table.iter_hash(hash).next()));
            }
        }
        for &row in &rows {
            sum ^= self.keys.of(row)[0].bits() ^ read(&self.entries[row.index()]);
        }
        for index in self.groups.iter().flat_map(|group| &group.indexes) {
            rows.iter().for_each(|&row| sum ^= index.after(row).index() as u64);
        }
        black_box(sum);
    }
}
