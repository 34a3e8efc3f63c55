//! The agent's side of a [gate](abi::budget).

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::Parts;

/// Counts the passes of some probes, and closes once nothing needs them.
#[derive(Debug)]
pub struct Gate {
    /// Its place in the [`Tallies`](abi::budget::Tallies).
    pub number: usize,
    /// Those that the probes serve. Never empty.
    pub parts: Parts,
    /// What one pass costs.
    nanoseconds: u64,
    spent: AtomicU64,
    is_closed: AtomicBool,
}

impl Gate {
    pub(super) fn new(number: usize, parts: Parts, nanoseconds: u64) -> Self {
        Self { number, parts, nanoseconds, spent: 0.into(), is_closed: false.into() }
    }

    /// Notes that it has been passed so often.
    pub fn count(&self, passes: u64) {
        self.spent.fetch_add(passes.saturating_mul(self.nanoseconds), Relaxed);
    }

    /// The nanoseconds that the passes since the last call have cost.
    pub fn take_cost(&self) -> u64 {
        self.spent.swap(0, Relaxed)
    }

    /// Whether its probes may be skipped or taken out.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    pub(super) fn close_if_among(&self, shed: &Parts) {
        self.is_closed.store(self.parts.is_subset(shed), Relaxed);
    }
}

impl PartialEq for Gate {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Gate {}
