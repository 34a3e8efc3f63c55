//! A function from every binding of some variables to an entry, which stores only the exceptions.
//!
//! Each row has a partial binding as its key. A binding's entry is that of its *owner*: a row with the most values
//! among those that it extends. Any other that no larger one hides has the same entry, because the join of two rows that
//! differ has a row too. Slices are kept this way, and so is what a past operator remembers.

mod index;
mod key;
mod keys;
mod narrow;
mod update;
mod warm;

use hashbrown::HashTable;
use index::Index;
pub use key::{Key, Layout, MOST_SLOTS, Mask, slots};
use keys::Keys;
pub use keys::Row;
pub use narrow::{Lookup, Narrow};
pub use update::{Change, Seed};
pub use warm::FEWEST_WARMED;

use crate::atom::Atom;
use crate::shedding::hashed;

/// Kinds of event, one bit each.
pub type Topics = u64;

/// Every entry cares about this.
pub const EVERYTHING: Topics = 1 << 63;
/// How many topics are those of events. Most of the others each stand for one common entry.
pub const EVENT_TOPICS: usize = 47;
const LIKENESSES: Topics = !EVERYTHING >> EVENT_TOPICS << EVENT_TOPICS;
const UNLIKE_ANY: Topics = EVERYTHING >> 1;

/// The interests of an entry that cares about some events. Entries that have one number must be the same.
#[inline]
pub fn interests(events: Topics, number: Option<usize>) -> Topics {
    let likeness = UNLIKE_ANY.min(1 << (EVENT_TOPICS + number.unwrap_or(usize::MAX).min(15)));
    events & ((1 << EVENT_TOPICS) - 1) | likeness
}

/// What a table must know of its entries.
pub trait Judge<E> {
    /// Whether a row with this key can do with its parent's entry.
    fn same(&self, key: &Key, own: &E, inherited: &E) -> bool;

    /// See [`interests`].
    fn interests(&self, entry: &E) -> Topics;
}

#[derive(Clone, Debug)]
pub struct Table<E> {
    layout: Layout,
    total: Mask,
    keys: Keys,
    entries: Vec<E>,
    /// Those with the most slots first. The root is in none.
    groups: Vec<Group>,
    /// The rows that have been changed since the last [`Self::forget_touched`].
    touched: Vec<Row>,
    /// Whether any of those may be needless.
    is_untidy: bool,
    /// At least as many as the rows that [`Narrow`] has left with the root's entry.
    idle: usize,
}

/// The rows that have one mask.
#[derive(Clone, Debug)]
struct Group {
    mask: Mask,
    rows: HashTable<Row>,
    /// Each is made when it is first needed.
    indexes: Vec<Index>,
}

impl Group {
    #[inline(always)]
    fn find(&self, keys: &Keys, values: &[Atom]) -> Option<Row> {
        self.rows.find(keys.hash(values, self.mask), |&row| keys.agrees(row, values, self.mask)).copied()
    }
}

impl<E: Clone + Default> Table<E> {
    pub fn new(layout: Layout, root: E) -> Self {
        let mut keys = Keys::new(layout.variables.len());
        keys.insert(Key::default().values());
        Self {
            total: layout.total(),
            layout,
            keys,
            entries: vec![root],
            groups: Vec::new(),
            touched: Vec::new(),
            is_untidy: false,
            idle: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Vacant rows count too.
    pub fn bytes(&self, of_entry: impl Fn(&E) -> usize) -> usize {
        let of_group = |group: &Group| {
            hashed::<Row>(group.rows.capacity()) + group.indexes.iter().map(Index::bytes).sum::<usize>()
        };
        let rows = self.entries.len() * (size_of::<E>() + self.keys.width() * size_of::<Atom>());
        rows + self.groups.iter().map(of_group).chain(self.entries.iter().map(of_entry)).sum::<usize>()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.keys.rows()
    }

    pub fn has(&self, row: Row) -> bool {
        !self.keys.is_vacant(row)
    }

    #[inline]
    pub fn entry(&self, row: Row) -> &E {
        &self.entries[row.index()]
    }

    /// That of a table with no slots. Changing it does not count as [touching](Self::touched) it.
    #[inline]
    pub fn only_entry(&mut self) -> Option<&mut E> {
        self.entries.first_mut().filter(|_| self.total == 0)
    }

    #[inline]
    pub fn values(&self, row: Row) -> &[Atom] {
        self.keys.of(row)
    }

    #[inline]
    pub fn key(&self, row: Row) -> Key {
        Key::of_values(self.keys.of(row))
    }

    pub fn touched(&self) -> &[Row] {
        &self.touched
    }

    /// Whether [`Self::prune`] has anything to look at.
    #[inline]
    pub fn is_untidy(&self) -> bool {
        self.is_untidy
    }

    #[inline]
    pub fn forget_touched(&mut self) {
        self.touched.clear();
    }

    /// The row with just this key.
    #[inline]
    pub fn find(&self, key: &Key) -> Option<Row> {
        match self.groups.iter().find(|group| group.mask == key.mask()) {
            Some(group) => group.find(&self.keys, key.values()),
            None => (key.mask() == 0).then_some(Row::ROOT),
        }
    }

    #[inline]
    pub fn owner(&self, key: &Key) -> Row {
        let mut within = self.groups.iter().filter(|group| group.mask & !key.mask() == 0);
        within.find_map(|group| group.find(&self.keys, key.values())).unwrap_or(Row::ROOT)
    }

    /// The rows but the root whose keys are proper parts of this one, the largest first.
    #[inline]
    fn ancestors(&self, key: &Key) -> impl Iterator<Item = (Mask, Row)> {
        let smaller = self.groups.iter().filter(|group| group.mask & !key.mask() == 0 && group.mask != key.mask());
        smaller.filter_map(|group| Some((group.mask, group.find(&self.keys, key.values())?)))
    }

    /// Visits each row of the masks that `wanted` picks whose key agrees with this one, if it cares about a topic.
    #[inline]
    pub fn agreeing(
        &mut self,
        key: &Key,
        topics: Topics,
        judge: &impl Judge<E>,
        wanted: impl Fn(Mask) -> bool,
        mut visit: impl FnMut(Mask, Row, &[Atom]),
    ) {
        self.agreeing_entries(key, topics, judge, wanted, |mask, row, values, _| visit(mask, row, values));
    }

    /// As [`Self::agreeing`], with each row's entry.
    #[inline]
    pub fn agreeing_entries(
        &mut self,
        key: &Key,
        topics: Topics,
        judge: &impl Judge<E>,
        wanted: impl Fn(Mask) -> bool,
        mut visit: impl FnMut(Mask, Row, &[Atom], &E),
    ) {
        let Self { keys, entries, groups, .. } = self;
        let cares = |row: &Row| (judge.interests(&entries[row.index()]) | EVERYTHING) & topics != 0;
        let mut visit = |mask, row: Row| visit(mask, row, keys.of(row), &entries[row.index()]);
        if wanted(0) && cares(&Row::ROOT) {
            visit(0, Row::ROOT);
        }
        for group in groups.iter_mut().filter(|group| wanted(group.mask) && !group.rows.is_empty()) {
            let (mask, by) = (group.mask, group.mask & key.mask());
            if by == mask {
                group.find(keys, key.values()).filter(cares).into_iter().for_each(|row| visit(mask, row));
                continue;
            }
            let known = group.indexes.iter().position(|index| (index.by, index.topics) == (by, topics));
            let position = known.unwrap_or_else(|| {
                // In a fixed order, so that reports do not depend on the hasher's seed.
                let rows = Vec::from_iter(keys.in_order(&group.rows).filter(cares));
                group.indexes.push(Index::of(by, topics, keys, &rows));
                group.indexes.len() - 1
            });
            group.indexes[position].rows(keys, key.values()).for_each(|row| visit(mask, row));
        }
    }

    fn insert(&mut self, key: &Key, entry: E, judge: &impl Judge<E>) -> Row {
        let mask = key.mask();
        let group = self.groups.iter().position(|group| group.mask == mask).unwrap_or_else(|| {
            let position = self.groups.partition_point(|group| group.mask.count_ones() >= mask.count_ones());
            self.groups.insert(position, Group { mask, rows: HashTable::new(), indexes: Vec::new() });
            position
        });
        self.insert_into(group, self.keys.hash(key.values(), mask), key, entry, judge)
    }

    #[inline(always)]
    fn insert_into(&mut self, group: usize, hash: u64, key: &Key, entry: E, judge: &impl Judge<E>) -> Row {
        let (row, Group { mask, rows, indexes }) = (self.keys.insert(key.values()), &mut self.groups[group]);
        self.keys.enter(rows, *mask, hash, row);
        indexes.iter_mut().for_each(|index| index.follow(&self.keys, row, 0, judge.interests(&entry) | EVERYTHING));
        match self.entries.get_mut(row.index()) {
            Some(vacant) => *vacant = entry,
            None => self.entries.push(entry),
        }
        self.touched.push(row);
        row
    }

    /// `interests` are those that the row is indexed by.
    #[inline]
    fn remove(&mut self, row: Row, key: &Key, interests: Topics) {
        self.reindex(row, key.mask(), interests | EVERYTHING, 0);
        let group = self.groups.iter_mut().find(|group| group.mask == key.mask()).expect("a row has a group");
        if let Ok(entry) = group.rows.find_entry(self.keys.hash(key.values(), key.mask()), |&other| other == row) {
            entry.remove();
        }
        self.keys.remove(row);
        self.entries[row.index()] = E::default();
    }

    #[inline]
    fn reindex(&mut self, row: Row, mask: Mask, before: Topics, after: Topics) {
        for index in self.groups.iter_mut().filter(|group| group.mask == mask).flat_map(|group| &mut group.indexes) {
            index.follow(&self.keys, row, before, after);
        }
    }

    /// Whether both give every binding the same entry by the same rows.
    pub fn equals(&self, other: &Self) -> bool
    where
        E: PartialEq,
    {
        let is_in_other = |row| other.find(&self.key(row)).is_some_and(|its| other.entry(its) == self.entry(row));
        self.len() == other.len() && self.rows().all(is_in_other)
    }
}
