//! Sums the long waits and holds of one process by lock and stack, until the reporter gives those their names.

use std::hash::BuildHasher;

use foldhash::HashMap;
use probes::Period;

use crate::report::{Sample, Taken, Times};

/// They are handed over at this many, so memory is flat however many locks there are.
const MOST_KEPT: usize = 256;

/// By a hash of all that tells them apart, so that a repeat allocates nothing.
#[derive(Default)]
pub struct Samples(HashMap<u64, Sample>);

impl Samples {
    pub fn add(&mut self, period: Period, nanoseconds: u64, taken: Taken, stack: &[u64]) {
        let Taken { lock, site, .. } = &taken;
        let key = self.0.hasher().hash_one((period, lock.address, &lock.kind, lock.created_at, site, stack));
        let new = || Sample { period, taken, stack: stack.into(), times: Times::default() };
        self.0.entry(key).or_insert_with(new).times += Times { count: 1, total: nanoseconds, longest: nanoseconds };
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_KEPT
    }

    pub fn take(&mut self) -> Vec<Sample> {
        self.0.drain().map(|(_, sample)| sample).collect()
    }
}
