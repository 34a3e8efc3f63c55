//! Gives memory back, at the price of verdicts but never of a false violation.
//!
//! No engine has to forget a part of what it knows. A property is shed by putting a new checker in its place, for which
//! the running processes have an unknown past.

mod burst;
mod ration;
mod succession;

pub use burst::{Gauge, claim};
use language::spec::EventId;
pub use ration::Ration;
pub use succession::Succession;

/// Less is not worth a verdict.
pub const LEAST_SHED: usize = 256 << 10;

/// Something whose memory can be shed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// By its index.
    Property(usize),
    /// By its event.
    Interval(EventId),
}

/// What a holder has forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shed {
    /// Which one.
    pub holder: Holder,
    /// About how much memory it was.
    pub bytes: usize,
}

/// What a hash table with room for so many entries weighs. It counts twice, since it needs twice its size to grow.
pub fn hashed<Entry>(capacity: usize) -> usize {
    2 * capacity * (size_of::<Entry>() + 1) * 8 / 7
}

/// Likewise a B-tree. Its nodes are half full if the entries came in order.
pub fn sorted<Entry>(length: usize) -> usize {
    2 * length * size_of::<Entry>()
}

/// Likewise what a small vector has on the heap.
pub fn spilled<A: smallvec::Array>(items: &smallvec::SmallVec<A>) -> usize {
    if items.spilled() { items.capacity() * size_of::<A::Item>() } else { 0 }
}
