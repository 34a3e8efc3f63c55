//! Finds the cycles among lock dependencies.
//!
//! A [`Dependency`] makes an edge from each lock that is held to the lock that is wanted, and is a *witness* of those
//! edges. A cycle can deadlock if its edges have witnesses that may all be waiting at once: distinct threads, no common
//! exclusive lock, modes that block, and no order by create, join or barrier. Any other cycle that blocks is latent.
//!
//! A graph can have exponentially many cycles, so they are reported by site. A cycle of two locks is reported at once
//! if its pair of sites is new. A longer one is reported by [`Graph::settle`] if it has a site that no earlier cycle
//! had. Latent cycles never keep a real one from being reported.

mod clock;
mod components;
mod edges;
mod findings;
mod graph;
mod interner;
mod lineage;
mod order;
mod piles;
mod races;
mod search;
mod slab;
mod witness;

pub use graph::Graph;
pub use lineage::{Lineage, Moment, Strand};
pub use order::Order;
pub use races::{Access, Race, Races, Side};

/// A thread. Its number is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(pub u32);

/// Where a lock lives. Locks of two kinds at one address have nothing to do with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// Its address.
    pub address: u64,
    /// Its kind.
    pub kind: u16,
}

/// A lock that a thread holds or waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    /// Where the lock lives.
    pub place: Place,
    /// Another stamp at the same place is another lock, and ends this one.
    pub stamp: u32,
    /// Whether other readers may hold it too.
    pub shared: bool,
    /// The call that takes it.
    pub site: u64,
}

/// A thread waits for a lock while it holds others.
#[derive(Clone, Copy, Debug)]
pub struct Dependency<'a> {
    /// The thread.
    pub thread: ThreadId,
    /// The lock that it waits for.
    pub wanted: Hold,
    /// The locks that it holds.
    pub held: &'a [Hold],
    /// Where it waits, innermost first.
    pub stack: &'a [u64],
}

/// Locks that are taken in a circle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    /// Each step wants the lock that the next one holds, and the last wants the first's.
    pub steps: Vec<Step>,
    /// Why it could not deadlock, if it could not.
    pub latent: Option<Latency>,
}

/// One edge of a cycle, with its witness.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The thread.
    pub thread: ThreadId,
    /// The lock of the cycle that it holds.
    pub held: Taken,
    /// The lock that it waits for.
    pub wanted: Taken,
    /// Where it waits, innermost first.
    pub stack: Vec<u64>,
}

/// A lock of a cycle, and how and where it was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taken {
    /// The lock.
    pub lock: Lock,
    /// Whether it was taken for reading.
    pub shared: bool,
    /// The call that took it.
    pub site: u64,
}

/// What the graph knows of a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock {
    /// Where it lives.
    pub place: Place,
    /// The call that made it.
    pub created_at: Option<u64>,
}

/// Why a cycle could not deadlock. Where several reasons hold, the first of these is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency {
    /// Two of its witnesses hold one lock, and not both for reading. The lock is given unless it has ended.
    Gate(Option<Lock>),
    /// One thread makes two of its edges.
    SameThread,
    /// Thread creation, a join or a barrier orders two of its edges.
    Ordered,
}

/// What a graph gave up to keep its memory and time bounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// Locks that were forgotten, with their edges, though they may be alive.
    pub evicted: u64,
    /// Searches for a cycle of three or more locks that ran out of steps.
    pub unfinished_searches: u64,
}
