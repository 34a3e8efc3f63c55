//! Judges the locking of a run: events from the agent in, findings for the reporter out.

mod code;
mod offline;
mod outside;
mod process;
mod samples;
#[cfg(test)]
mod tests;
mod threads;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use language::spec::Spec;

use crate::report::{LockSummary, Reporter};
pub use offline::{Inversion, TraceFindings, TraceLocks};
pub use outside::{Asides, Outside};
pub use process::ProcessLocks;

const PROPERTIES: [&str; 5] = ["lock_order", "lock_order_latent", "unlock_unowned", "destroy_locked", "exit_locked"];

/// What the lock analyses of a run's processes share.
pub struct Locks {
    reporter: Arc<Reporter>,
    /// The name of each `lock` block.
    kinds: Vec<Arc<str>>,
    /// How many events have been seen. A process adds its own in batches.
    events: AtomicU64,
    evicted: AtomicU64,
}

impl Locks {
    /// `None` for a spec with no `lock` block.
    pub fn new(spec: &Spec, reporter: &Arc<Reporter>) -> Option<Arc<Self>> {
        let kinds: Vec<_> = spec.locks.iter().map(|lock| lock.name.as_str().into()).collect();
        let (reporter, [events, evicted]) = (Arc::clone(reporter), Default::default());
        (!kinds.is_empty()).then(|| Arc::new(Self { reporter, kinds, events, evicted }))
    }

    pub fn summary(&self, acquisitions: u64, has_attached: bool) -> LockSummary {
        LockSummary {
            properties: PROPERTIES.into_iter().chain(has_attached.then_some("deadlock")).map(String::from).collect(),
            acquisitions,
            evicted: self.evicted.load(Relaxed),
        }
    }
}
