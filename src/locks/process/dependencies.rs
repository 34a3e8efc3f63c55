//! Hands a dependency to each graph that it belongs in: the process's own, that of classes, and the run's.

use std::sync::atomic::Ordering::Relaxed;

use agent::{Held, Lock, Process, ThreadId};
use lock_graph::{Dependency, Hold, Place};

use super::{ProcessLocks, hold, place};
use crate::locks::sharing::Participant;
use crate::locks::turnstile;

impl ProcessLocks {
    pub(super) fn depend(&mut self, process: &Process, thread: ThreadId, wanted: Held, held: &[Held], stack: &[u64]) {
        if !self.run.traits.is_dependency(&wanted, held, &process.layout) {
            return;
        }
        let held = &self.run.traits.outermost(held);
        self.nest(process, thread, (held, wanted, stack));
        let (mut holds, thread) = (std::mem::take(&mut self.holds), lock_graph::ThreadId(thread.0));
        holds.clear();
        holds.extend(held.iter().map(hold));
        self.add(process, Dependency { thread, wanted: hold(&wanted), held: &holds, stack });
        self.holds = holds;
    }

    /// For a lock at which writers go first.
    pub(super) fn queue(&mut self, process: &Process, thread: ThreadId, wanted: Held, held: &[Held], stack: &[u64]) {
        let is_wanted = |held: &Held| (held.lock.address, held.lock.kind) == (wanted.lock.address, wanted.lock.kind);
        if !held.is_empty() && !held.iter().any(is_wanted) {
            self.depend(process, thread, wanted, held, stack);
        }
        let (held, thread) = (Vec::from_iter(held.iter().map(hold)), lock_graph::ThreadId(thread.0));
        self.has_turnstiles = true;
        let wait = Dependency { thread, wanted: hold(&wanted), held: &held, stack };
        self.add(process, turnstile::dependency(wait, &mut Vec::new()));
    }

    pub(super) fn end_turnstile(&mut self, lock: Place) {
        if self.has_turnstiles {
            self.graph.lock_destroyed(turnstile::of(lock));
        }
    }

    fn add(&mut self, process: &Process, dependency: Dependency) {
        let (thread, is_on_file) = (ThreadId(dependency.thread.0), |hold: &Hold| self.run.is_on_file(hold.place));
        let mut add = |dependency: Dependency| {
            let new = self.graph.add(dependency).iter().chain([&dependency.wanted]).map(|hold| hold.place);
            self.globals.note(new.clone(), &process.layout);
            self.granules.note(new, &self.run.layouts);
        };
        if dependency.held.iter().chain([&dependency.wanted]).any(is_on_file) {
            let held = Vec::from_iter(dependency.held.iter().filter_map(|&hold| self.sharing.in_own_graph(hold)));
            if let Some(wanted) = self.sharing.in_own_graph(dependency.wanted).filter(|_| !held.is_empty()) {
                add(Dependency { wanted, held: &held, ..dependency });
            }
        } else {
            add(dependency);
        }
        self.report_cycles(process);
        if self.sharing.is_sharing() {
            let participant = || Participant {
                pid: process.pid,
                invocation: process.invocation.clone(),
                layout: self.code.layout(),
                thread: self.threads.describe(thread),
            };
            self.sharing.depend(thread, dependency, participant);
        }
    }

    fn nest(&mut self, process: &Process, thread: ThreadId, dependency: (&[Held], Held, &[u64])) {
        let created_at = |lock: Lock| self.graph.lock(place(lock.address, lock.kind), Some(lock.stamp)).created_at;
        let describe = || (self.threads.describe(thread), self.run.events.load(Relaxed) + self.uncounted);
        self.nestings.dependency((process, thread), dependency, created_at, describe);
    }
}
