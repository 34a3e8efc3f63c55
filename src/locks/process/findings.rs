//! Gives what was found in a process its threads and locks, and sends it to the reporter.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use agent::{Lock, Process, ThreadId, Waiter};
use lock_graph::Cycle;
use probes::LockKind;

use super::{ProcessLocks, place};
use crate::locks::turnstile;
use crate::mutex::lock;
use crate::report::{Caveat, CycleEdge, Latency, LockFinding, LockProblem, LockRef, Stuck, Taken};

impl ProcessLocks {
    pub fn deadlock(&mut self, process: &Process, waiters: Vec<Waiter>) {
        let is_alone = waiters.iter().all(|waiter| waiter.pid == process.pid);
        let known = |lock: &LockRef| {
            let kind = self.run.kinds.iter().position(|name| *name == lock.kind)?;
            Some(self.lock_ref(self.graph.lock(place(lock.address, LockKind(kind as u16)), None)))
        };
        let stuck = |waiter: Waiter| {
            let stuck = Stuck::new(self.threads.describe_waiter(&waiter), waiter);
            let known = stuck.object.as_ref().filter(|_| is_alone).and_then(known);
            Stuck { object: known.or(stuck.object), ..stuck }
        };
        let others = waiters.iter().filter_map(|waiter| lock(&self.run.invocations).get(&waiter.pid).cloned());
        let invocations = [process.invocation.clone()].into_iter().chain(others).collect();
        let problem = LockProblem::Deadlock(waiters.into_iter().map(stuck).collect());
        let finding = LockFinding { invocations, ..LockFinding::new(process, problem) };
        self.run.reporter.lock_finding(finding);
    }

    pub fn cannot_look(&self, cause: &io::Error) {
        self.run.reporter.caveat(Caveat {
            message: format!("a process that has hung may go unnoticed, since its memory cannot be read: {cause}"),
            help: Some("run rvtrace as root, or with `CAP_SYS_PTRACE`".into()),
        });
    }

    pub(super) fn report_cycles(&mut self, process: &Process) {
        for Cycle { steps, latent } in self.graph.take_cycles().into_iter().filter(turnstile::is_news) {
            let mut places = steps.iter().map(|step| step.wanted.lock.place);
            if let Some(place) = places.find(|&it| self.endings.are_unseen(it, &self.run.destructors, &process.layout))
            {
                if latent.is_none() {
                    self.run.cannot_judge(place, process);
                }
                continue;
            }
            let edges: Vec<_> = steps.into_iter().map(|step| self.edge(process, step)).collect();
            let latent = latent.map(|latency| Latency::of(latency, |gate| Some(self.lock_ref(gate))));
            self.nestings.cycle(&edges, latent.as_ref());
            self.report(process, LockProblem::Cycle { edges, latent });
        }
    }

    fn edge(&mut self, process: &Process, step: lock_graph::Step) -> CycleEdge {
        let thread = ThreadId(step.thread.0);
        // After the end, the same ids may be those of another program.
        if !self.has_ended {
            self.threads.refresh_name(thread, |tid| self.outside.thread_name(process, thread, tid));
        }
        let taken = |lock_graph::Taken { lock, shared, site }| Taken { lock: self.lock_ref(lock), shared, site };
        let (held, wanted) = (taken(step.held), taken(step.wanted));
        CycleEdge { thread: self.threads.describe(thread), held, wanted, stack: step.stack, process: None }
    }

    pub(super) fn known_lock(&self, lock: Lock) -> LockRef {
        self.lock_ref(self.graph.lock(place(lock.address, lock.kind), Some(lock.stamp)))
    }

    fn lock_ref(&self, lock_graph::Lock { place, created_at }: lock_graph::Lock) -> LockRef {
        let place = turnstile::lock_of(place);
        LockRef { created_at, whereabouts: self.sharing.whereabouts(place), ..self.run.lock_ref(place) }
    }

    pub(super) fn report(&self, process: &Process, problem: LockProblem) {
        let event_index = (!self.has_ended).then(|| self.run.events.load(Relaxed) + self.uncounted);
        let finding = LockFinding { layout: self.code.layout(), event_index, ..LockFinding::new(process, problem) };
        self.run.reporter.lock_finding(finding);
    }
}
