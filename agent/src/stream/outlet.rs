//! Where families hand in their events.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::merge::Merge;
use super::{Batch, Elapsed, ProcessKey, Stacks};
use crate::Observer;
use crate::mutex::lock;
use crate::sys::clock;

/// A family with this many entries that wait for other families hurries those up, and waits too.
const MOST_WAITING: usize = 1 << 15;

pub struct Outlet {
    observer: Arc<dyn Observer>,
    pub stacks: Stacks,
    /// When the run began, in monotonic nanoseconds.
    pub epoch: u64,
    has_times: bool,
    last_process: AtomicU32,
    last_family: AtomicU64,
    /// With room for what it releases.
    merge: Mutex<(Merge, Batch)>,
    released: Condvar,
}

/// One family's share of the stream.
pub struct Inlet<'a> {
    pub outlet: &'a Outlet,
    family: u64,
}

impl Outlet {
    pub fn new(observer: Arc<dyn Observer>, has_times: bool) -> Self {
        let (stacks, last_process, last_family, merge, released) = Default::default();
        Self { observer, stacks, epoch: clock::now(), has_times, last_process, last_family, merge, released }
    }

    /// Always 0 in a run without times.
    pub fn now(&self) -> Elapsed {
        Elapsed(if self.has_times { clock::now() - self.epoch } else { 0 })
    }

    pub fn new_key(&self) -> ProcessKey {
        ProcessKey(self.last_process.fetch_add(1, Relaxed).wrapping_add(1))
    }

    /// For a family whose program waits to run, with the least time that its entries may have.
    pub fn inlet(&self) -> (Inlet<'_>, Elapsed) {
        let family = self.last_family.fetch_add(1, Relaxed);
        let mut merge = self.merge();
        let start = self.now();
        if self.has_times {
            merge.0.add(family, Batch::default(), Some(start));
        }
        (Inlet { outlet: self, family }, start)
    }

    fn pass_on(&self, family: u64, batch: &mut Batch, until: Option<Elapsed>) -> MutexGuard<'_, (Merge, Batch)> {
        let mut guard = self.merge();
        let (merge, merged) = &mut *guard;
        let out = if self.has_times {
            merge.add(family, std::mem::take(batch), until);
            merge.release(merged);
            merged
        } else {
            batch
        };
        if !out.entries.is_empty() {
            self.observer.events(out, &self.stacks);
            out.clear();
            if self.has_times {
                self.released.notify_all();
            }
        }
        guard
    }

    fn merge(&self) -> MutexGuard<'_, (Merge, Batch)> {
        lock(&self.merge)
    }
}

impl Inlet<'_> {
    /// Whether some entries wait for other families.
    pub fn is_waiting(&self) -> bool {
        self.outlet.has_times && self.outlet.merge().0.waiting(self.family) > 0
    }

    /// Empties a batch. No later entry will be of a time before `until`.
    pub fn hand_in(&self, batch: &mut Batch, until: Elapsed, hurry_others: impl FnOnce()) {
        let is_ahead = |(merge, _): &mut (Merge, Batch)| merge.waiting(self.family) > MOST_WAITING;
        if is_ahead(&mut self.outlet.pass_on(self.family, batch, Some(until))) {
            hurry_others();
            drop(self.outlet.released.wait_while(self.outlet.merge(), is_ahead));
        }
    }
}

impl Drop for Inlet<'_> {
    fn drop(&mut self) {
        drop(self.outlet.pass_on(self.family, &mut Batch::default(), None));
    }
}
