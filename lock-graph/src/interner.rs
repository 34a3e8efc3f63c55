//! Keeps one copy of each list of words. Lists that nothing uses stay until a sweep, since most come back soon.

use std::hash::BuildHasher;
use std::ops::Index;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::slab::{Id, Slab};

/// A list's slot, its entry in the table and the allocator's header.
const OVERHEAD: usize = 40;

pub type ListId = Id<Box<[u64]>>;

#[derive(Default)]
pub struct Interner {
    lists: Slab<Box<[u64]>>,
    table: HashTable<ListId>,
    hasher: RandomState,
    words: usize,
}

impl Interner {
    pub fn intern(&mut self, list: &[u64]) -> ListId {
        let Self { lists, table, hasher, words } = self;
        let hash = hasher.hash_one(list);
        if let Some(&id) = table.find(hash, |&id| *lists[id] == *list) {
            return id;
        }
        *words += list.len();
        let id = lists.insert(list.into());
        table.insert_unique(hash, id, |&id| hasher.hash_one(&*lists[id]));
        id
    }

    pub fn marks(&self) -> Vec<bool> {
        self.lists.marks()
    }

    pub fn sweep(&mut self, marks: &[bool]) {
        self.table.retain(|id| marks[id.index()]);
        self.lists.sweep(marks);
        self.words = self.lists.iter().map(|(_, list)| list.len()).sum();
    }

    pub fn bytes(&self) -> usize {
        self.words * size_of::<u64>() + self.lists.len() * OVERHEAD
    }
}

impl Index<ListId> for Interner {
    type Output = [u64];

    fn index(&self, id: ListId) -> &[u64] {
        &self.lists[id]
    }
}
