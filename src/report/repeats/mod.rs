//! Tells which findings of a run, or of merged reports, are the same.
//!
//! The keys that are made here live only in memory, and tell apart the lines of a function. What a finding is after a
//! rebuild is coarser, and is stored: that is the essence of [`crate::triage`].

mod endings;
mod raw;

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

pub use endings::Endings;
pub use raw::RawRepeats;

pub fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The same for every order of the parts and however often each occurs, so for every rotation of a cycle.
pub fn fingerprint_of_set(parts: impl IntoIterator<Item = u64>) -> u64 {
    let mut parts: Vec<u64> = parts.into_iter().collect();
    parts.sort_unstable();
    parts.dedup();
    fingerprint(parts)
}
