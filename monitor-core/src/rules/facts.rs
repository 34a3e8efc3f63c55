//! The facts of one kind, with an index for each set of columns that a rule looks them up by.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::Time;
use crate::atom::Atom;
use crate::shedding::hashed;
use crate::table::FEWEST_WARMED;

pub type Row = u32;

const NO_ROW: Row = Row::MAX;
/// The index of all columns, in which a key has at most one row.
pub const WHOLE: usize = 0;

/// The event that added a fact.
#[derive(Clone, Copy)]
pub struct Source {
    pub origin: u64,
    pub time: Time,
    pub thread: Atom,
    pub rule: u32,
    /// Which of that rule's `add`s.
    pub action: u16,
    pub has_time: bool,
}

#[derive(Clone)]
pub struct Facts {
    width: usize,
    /// `width` for each row.
    values: Vec<Atom>,
    /// By row; `None` for one that is vacant.
    sources: Vec<Option<Source>>,
    vacant: Vec<Row>,
    indexes: Vec<Index>,
    hasher: RandomState,
}

/// The rows that have a key are a list, the latest first, so that any of them can leave at once.
#[derive(Clone, Default)]
struct Index {
    columns: Vec<usize>,
    /// The first of each list with its hash, so that growing and probing read no row.
    heads: HashTable<(Row, u32)>,
    /// By row, the one before it and the one after. It is empty for [`WHOLE`].
    links: Vec<[Row; 2]>,
}

impl Facts {
    /// The first of `indexes` has every column.
    pub fn new(indexes: &[Vec<usize>]) -> Self {
        Self {
            width: indexes[WHOLE].len(),
            values: Vec::new(),
            sources: Vec::new(),
            vacant: Vec::new(),
            indexes: indexes.iter().map(|columns| Index { columns: columns.clone(), ..Index::default() }).collect(),
            hasher: RandomState::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.indexes[WHOLE].heads.len()
    }

    #[inline]
    pub fn values(&self, row: Row) -> &[Atom] {
        &self.values[row as usize * self.width..][..self.width]
    }

    pub fn source(&self, row: Row) -> Option<Source> {
        self.sources[row as usize]
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..).zip(&self.sources).filter(|(_, source)| source.is_some()).map(|(row, _)| row)
    }

    /// The rows that have these values in the columns of an index.
    #[inline]
    pub fn find(&self, index: usize, key: &[Atom]) -> impl Iterator<Item = Row> + use<'_> {
        let (Index { columns, heads, links }, hash) = (&self.indexes[index], hash(&self.hasher, key.iter().copied()));
        let has_key = |row| columns.iter().zip(key).all(|(&column, &value)| self.values(row)[column] == value);
        let first = heads.find(spread(hash), |&(row, own)| own == hash && has_key(row)).map(|&(row, _)| row);
        std::iter::successors(first, |&row| Some(links.get(row as usize)?[1]).filter(|&next| next != NO_ROW))
    }

    /// Whether lookups would miss the cache.
    pub fn is_large(&self) -> bool {
        self.sources.len() >= FEWEST_WARMED
    }

    /// Loads what finding some keys will need. The loads do not depend on each other, so their cache misses overlap.
    pub fn warm(&self, index: usize, keys: impl Iterator<Item = impl Iterator<Item = Atom>>) {
        let Index { heads, links, .. } = &self.indexes[index];
        let hashes = Vec::from_iter(keys.map(|key| spread(hash(&self.hasher, key))));
        let rows = Vec::from_iter(hashes.into_iter().filter_map(|hash| Some(heads.find(hash, |_| true)?.0)));
        let read = |&row: &Row| {
            let (first, link) = (self.values(row).first().map(|value| value.bits()), links.get(row as usize));
            first.unwrap_or(0)
                ^ u64::from(link.map_or(0, |link| link[1]))
                ^ u64::from(self.sources[row as usize].is_some())
        };
        std::hint::black_box(rows.iter().map(read).fold(0, |all, one| all ^ one));
    }

    /// One that is there already keeps its source.
    pub fn add(&mut self, fact: &[Atom], source: Source) {
        let Self { width, values, sources, vacant, indexes, hasher } = self;
        let row = vacant.last().copied().unwrap_or(sources.len() as Row);
        assert!(row != NO_ROW, "four billion facts of one kind are in use at once");
        for (number, Index { columns, heads, links }) in indexes.iter_mut().enumerate() {
            let hash = hash(hasher, columns.iter().map(|&column| fact[column]));
            let has_key = |other: Row| columns.iter().all(|&at| values[other as usize * *width + at] == fact[at]);
            let is_it = |&(other, own): &(Row, u32)| own == hash && has_key(other);
            let next = match heads.entry(spread(hash), is_it, |&(_, hash)| spread(hash)) {
                Entry::Occupied(_) if number == WHOLE => return,
                Entry::Occupied(mut head) => std::mem::replace(&mut head.get_mut().0, row),
                Entry::Vacant(place) => {
                    place.insert((row, hash));
                    NO_ROW
                }
            };
            if number != WHOLE {
                links.resize(links.len().max(row as usize + 1), [NO_ROW; 2]);
                links[row as usize] = [NO_ROW, next];
                links.get_mut(next as usize).into_iter().for_each(|[before, _]| *before = row);
            }
        }
        if vacant.pop().is_some() {
            values[row as usize * *width..][..*width].copy_from_slice(fact);
            sources[row as usize] = Some(source);
        } else {
            values.extend_from_slice(fact);
            sources.push(Some(source));
        }
    }

    /// The row may be vacant already.
    pub fn remove(&mut self, row: Row) {
        if self.sources[row as usize].take().is_none() {
            return;
        }
        let fact = &mut self.values[row as usize * self.width..][..self.width];
        for Index { columns, heads, links } in &mut self.indexes {
            let [before, next] = links.get(row as usize).copied().unwrap_or([NO_ROW; 2]);
            links.get_mut(next as usize).into_iter().for_each(|[own, _]| *own = before);
            if let Some([_, own]) = links.get_mut(before as usize) {
                *own = next;
                continue;
            }
            let hash = hash(&self.hasher, columns.iter().map(|&column| fact[column]));
            let mut head = heads.find_entry(spread(hash), |&(head, _)| head == row).expect("it heads its list");
            if next == NO_ROW {
                head.remove();
            } else {
                head.get_mut().0 = next;
            }
        }
        fact.fill(Atom::VACANT);
        self.vacant.push(row);
    }

    pub fn bytes(&self) -> usize {
        let of_index = |index: &Index| hashed::<(Row, u32)>(index.heads.capacity()) + size_of_val(&index.links[..]);
        size_of_val(&self.values[..])
            + size_of_val(&self.sources[..])
            + self.indexes.iter().map(of_index).sum::<usize>()
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.values.iter().copied().chain(self.sources.iter().flatten().map(|source| source.thread)).for_each(hold);
    }
}

#[inline]
fn hash(hasher: &RandomState, key: impl Iterator<Item = Atom>) -> u32 {
    let mut hasher = hasher.build_hasher();
    key.for_each(|value| hasher.write_u64(value.bits()));
    hasher.finish() as u32
}

/// A table looks at both ends of a hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_of_a_removed_fact_is_used_again() {
        let source = Source { origin: 1, time: Time(0), thread: Atom::NULL, rule: 0, action: 0, has_time: false };
        let mut facts = Facts::new(&[vec![0, 1], vec![1]]);
        for _ in 0..100 {
            [Atom::TRUE, Atom::FALSE, Atom::TRUE].into_iter().for_each(|first| facts.add(&[first, Atom::NULL], source));
            let rows = Vec::from_iter(facts.find(1, &[Atom::NULL]));
            assert_eq!(rows.len(), 2);
            rows.into_iter().for_each(|row| facts.remove(row));
        }
        assert_eq!((facts.len(), facts.sources.len(), facts.indexes[1].heads.len()), (0, 2, 0));
    }
}
