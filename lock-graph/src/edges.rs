//! Locks and the edges between them. Each lock's edges are linked lists, so adding or removing one allocates nothing.

use std::hash::BuildHasher;
use std::iter::successors;
use std::num::NonZeroU64;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::slab::{Id, Slab};
use crate::witness::Witness;
use crate::{Lock, Place};

/// An entry of a hash table that is about half full.
const INDEX_BYTES: usize = 9;

/// Indices of the two ends of an edge, and of a lock's two lists: the edges that leave it and those that reach it.
pub const FROM: usize = 0;
pub const TO: usize = 1;

pub struct Node {
    address: u64,
    kind: u16,
    created_at: Option<NonZeroU64>,
    /// Unknown between a lock's creation and its first dependency.
    pub stamp: Option<u32>,
    /// Tells it from the earlier locks in its slot.
    pub serial: u32,
    /// How many dependencies there had been at its last one, modulo 2³².
    pub last_used: u32,
    /// Scratch space of the search for components, and 0 outside it.
    pub visit: u32,
    /// Whether an edge into it may have changed a cycle since the last search.
    pub is_unsettled: bool,
    first: [Option<Id<Edge>>; 2],
}

impl Node {
    fn place(&self) -> Place {
        Place { address: self.address, kind: self.kind }
    }

    pub fn lock(&self) -> Lock {
        Lock { place: self.place(), created_at: self.created_at.map(NonZeroU64::get) }
    }

    /// The first edge that has this lock as its `end`.
    pub fn first(&self, end: usize) -> Option<Id<Edge>> {
        self.first[end]
    }

    pub fn is_end(&self, end: usize) -> bool {
        self.first[end].is_some()
    }

    pub fn has_edges(&self) -> bool {
        self.is_end(FROM) || self.is_end(TO)
    }
}

pub struct Edge {
    pub ends: [Id<Node>; 2],
    pub next: [Option<Id<Edge>>; 2],
    previous: [Option<Id<Edge>>; 2],
    /// The newest of its witnesses.
    pub witness: Option<Id<Witness>>,
    /// Whether it has been found inside a component. New witnesses of other edges need no search.
    pub is_cyclic: bool,
}

#[derive(Default)]
pub struct Edges {
    pub nodes: Slab<Node>,
    pub edges: Slab<Edge>,
    by_place: HashTable<Id<Node>>,
    by_ends: HashTable<Id<Edge>>,
    hasher: RandomState,
    serial: u32,
}

fn hash_ends(hasher: &RandomState, [from, to]: [Id<Node>; 2]) -> u64 {
    hasher.hash_one(from.index() << 32 | to.index())
}

impl Edges {
    pub fn node_at(&self, place: Place) -> Option<Id<Node>> {
        self.by_place.find(self.hasher.hash_one(place), |&id| self.nodes[id].place() == place).copied()
    }

    /// Adds a lock at a vacant place.
    pub fn add_node(&mut self, place: Place, created_at: Option<u64>, now: u32) -> Id<Node> {
        let id = self.insert(place, created_at, now);
        self.by_place
            .insert_unique(self.hasher.hash_one(place), id, |&id| self.hasher.hash_one(self.nodes[id].place()));
        id
    }

    /// Adds a node that is no lock.
    pub fn add_placeless_node(&mut self) -> Id<Node> {
        self.insert(Place { address: 0, kind: 0 }, None, 0)
    }

    fn insert(&mut self, place: Place, created_at: Option<u64>, now: u32) -> Id<Node> {
        self.serial = self.serial.wrapping_add(1);
        self.nodes.insert(Node {
            address: place.address,
            kind: place.kind,
            created_at: created_at.and_then(NonZeroU64::new),
            stamp: None,
            serial: self.serial,
            last_used: now,
            visit: 0,
            is_unsettled: false,
            first: [None; 2],
        })
    }

    /// Frees a place for another lock. The lock that was there keeps its edges until it is removed.
    pub fn vacate(&mut self, place: Place) -> Option<Id<Node>> {
        let entry = self.by_place.find_entry(self.hasher.hash_one(place), |&id| self.nodes[id].place() == place);
        Some(entry.ok()?.remove().0)
    }

    /// Removes a lock that has left its place, and hands over the witnesses of each of its edges.
    pub fn remove_node(&mut self, node: Id<Node>, mut discard: impl FnMut(Option<Id<Witness>>)) {
        for end in [FROM, TO] {
            while let Some(edge) = self.nodes[node].first[end] {
                discard(self.remove_edge(edge).witness);
            }
        }
        self.nodes.remove(node);
    }

    pub fn edge_between(&self, ends: [Id<Node>; 2]) -> Option<Id<Edge>> {
        if !self.nodes[ends[FROM]].is_end(FROM) || !self.nodes[ends[TO]].is_end(TO) {
            return None;
        }
        self.by_ends.find(hash_ends(&self.hasher, ends), |&id| self.edges[id].ends == ends).copied()
    }

    pub fn add_edge(&mut self, ends: [Id<Node>; 2]) -> Id<Edge> {
        let next = [FROM, TO].map(|end| self.nodes[ends[end]].first[end]);
        let id = self.edges.insert(Edge { ends, next, previous: [None; 2], witness: None, is_cyclic: false });
        for end in [FROM, TO] {
            self.nodes[ends[end]].first[end] = Some(id);
            if let Some(next) = next[end] {
                self.edges[next].previous[end] = Some(id);
            }
        }
        self.by_ends
            .insert_unique(hash_ends(&self.hasher, ends), id, |&id| hash_ends(&self.hasher, self.edges[id].ends));
        id
    }

    pub fn remove_edge(&mut self, id: Id<Edge>) -> Edge {
        let edge = self.edges.remove(id);
        for end in [FROM, TO] {
            match edge.previous[end] {
                Some(previous) => self.edges[previous].next[end] = edge.next[end],
                None => self.nodes[edge.ends[end]].first[end] = edge.next[end],
            }
            if let Some(next) = edge.next[end] {
                self.edges[next].previous[end] = edge.previous[end];
            }
        }
        if let Ok(entry) = self.by_ends.find_entry(hash_ends(&self.hasher, edge.ends), |&other| other == id) {
            entry.remove();
        }
        edge
    }

    pub fn leaving(&self, node: Id<Node>) -> impl Iterator<Item = Id<Edge>> {
        self.at(node, FROM)
    }

    /// The other ends of the edges that have a node as their `end`.
    pub fn neighbours(&self, node: Id<Node>, end: usize) -> impl Iterator<Item = Id<Node>> {
        self.at(node, end).map(move |edge| self.edges[edge].ends[1 - end])
    }

    fn at(&self, node: Id<Node>, end: usize) -> impl Iterator<Item = Id<Edge>> {
        successors(self.nodes[node].first[end], move |&edge| self.edges[edge].next[end])
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes() + self.edges.bytes() + (self.nodes.len() + self.edges.len()) * INDEX_BYTES
    }
}
