//! Feeds the events of one process to its lock graph, and reports what comes of them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use agent::{Event, Held, Lock, Misuse, Process, ThreadId, Waiter};
use lock_graph::{Cycle, Dependency, Graph, Hold, Place};
use probes::LockKind;

use super::classes::Nestings;
use super::code::Code;
use super::endings::Endings;
use super::rust::{self, Scopes};
use super::samples::Samples;
use super::sharing::{Participant, Sharing};
use super::threads::Threads;
use super::{GRAPH_BYTES, Locks, Outside, turnstile};
use crate::report::{Caveat, CycleEdge, Latency, LockFinding, LockProblem, LockRef, Stuck, Taken};

pub struct ProcessLocks {
    run: Arc<Locks>,
    graph: Graph,
    threads: Threads,
    sharing: Sharing,
    code: Code,
    endings: Endings,
    nestings: Nestings,
    scopes: Scopes,
    samples: Samples,
    /// Scratch space for the locks of one dependency.
    holds: Vec<Hold>,
    /// Events that the run's count does not have yet.
    uncounted: u64,
    pub outside: Outside,
    has_turnstiles: bool,
    has_ended: bool,
}

impl ProcessLocks {
    pub fn new(run: Arc<Locks>, process: &Process) -> Self {
        let mut graph = Graph::new(GRAPH_BYTES);
        if process.was_running {
            graph.forget_past();
        }
        Self {
            sharing: Sharing::new(Arc::clone(&run), process.pid),
            nestings: Nestings::new(&run.reporter, process, run.has_hierarchy),
            run,
            graph,
            threads: Threads::default(),
            code: Code::new(&process.layout),
            scopes: Scopes::default(),
            endings: Endings::default(),
            samples: Samples::default(),
            holds: Vec::new(),
            uncounted: 0,
            outside: Outside::default(),
            has_turnstiles: false,
            has_ended: false,
        }
    }

    pub fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        self.follow_layout(process);
        self.uncounted += 1;
        if self.scopes.take(self.graph.order(), thread, &event) {
            return;
        }
        let own = lock_graph::ThreadId(thread.0);
        self.sharing.hear(thread, event);
        match event {
            Event::Dependency { wanted, held, stack } => self.depend(process, thread, wanted, held, stack),
            Event::Queued { wanted, held, stack } => self.queue(process, thread, wanted, held, stack),
            Event::LockCreated { address, kind, site } => {
                self.end_turnstile(place(address, kind));
                self.graph.lock_created(place(address, kind), site);
                self.report_cycles(process);
            }
            Event::LockDestroyed { address, kind } => {
                let run = Arc::clone(&self.run);
                for place in rust::ending_with(place(address, kind), &run.layouts) {
                    self.end_turnstile(place);
                    self.graph.lock_destroyed(place);
                }
            }
            Event::Forking { .. } | Event::Forked { .. } | Event::Awaited { .. } => {}
            Event::FileNamed { .. } | Event::Remapped | Event::Shares(_) => {}
            Event::Spawned { child } => {
                self.threads.spawned(thread, child);
                self.graph.order().spawned(own, lock_graph::ThreadId(child.0));
            }
            Event::ThreadStarted { tid } => self.threads.started(thread, tid),
            Event::ThreadNamed(name) => self.threads.named(thread, name),
            Event::ThreadEnded { handle, held } => self.thread_ended(process, thread, handle, held),
            Event::Joined { handle } => self.graph.order().joined(own, handle),
            Event::Arrived { barrier } => self.graph.order().arrived(own, barrier),
            Event::Departed { barrier } => self.graph.order().departed(own, barrier),
            Event::Gap => {
                self.graph.forget_past();
                self.report_cycles(process);
            }
            Event::HeldFromBefore => {
                self.graph.forget_dependencies(own);
                self.nestings.retract(thread);
            }
            Event::Timed { period, nanoseconds, held: Held { lock, shared, site }, stack } => {
                // The profile leaves the numbers of the other events as they are without it.
                self.uncounted -= 1;
                self.samples.add(period, nanoseconds, Taken { lock: self.known_lock(lock), shared, site }, stack);
                if self.samples.is_full() {
                    self.hand_in_samples();
                }
            }
            Event::Misuse { misuse, lock, holder, stack } => {
                let holder = holder.and_then(|(holder, site)| Some((self.threads.recall(holder)?, site)));
                let (thread, lock, stack) = (self.threads.describe(thread), self.known_lock(lock), stack.to_vec());
                let problem = match misuse {
                    Misuse::UnlockUnowned => LockProblem::UnlockUnowned { thread, lock, stack, holder },
                    Misuse::DestroyLocked => LockProblem::DestroyLocked { thread, lock, stack, holder },
                };
                self.report(process, problem);
            }
        }
    }

    fn depend(&mut self, process: &Process, thread: ThreadId, wanted: Held, held: &[Held], stack: &[u64]) {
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
    fn queue(&mut self, process: &Process, thread: ThreadId, wanted: Held, held: &[Held], stack: &[u64]) {
        let is_wanted = |held: &Held| (held.lock.address, held.lock.kind) == (wanted.lock.address, wanted.lock.kind);
        if !held.is_empty() && !held.iter().any(is_wanted) {
            self.depend(process, thread, wanted, held, stack);
        }
        let (held, thread) = (Vec::from_iter(held.iter().map(hold)), lock_graph::ThreadId(thread.0));
        self.has_turnstiles = true;
        let wait = Dependency { thread, wanted: hold(&wanted), held: &held, stack };
        self.add(process, turnstile::dependency(wait, &mut Vec::new()));
    }

    fn end_turnstile(&mut self, lock: Place) {
        if self.has_turnstiles {
            self.graph.lock_destroyed(turnstile::of(lock));
        }
    }

    fn add(&mut self, process: &Process, dependency: Dependency) {
        let (thread, is_on_file) = (ThreadId(dependency.thread.0), |hold: &Hold| self.run.is_on_file(hold.place));
        if dependency.held.iter().chain([&dependency.wanted]).any(is_on_file) {
            let held = Vec::from_iter(dependency.held.iter().filter_map(|&hold| self.sharing.in_own_graph(hold)));
            if let Some(wanted) = self.sharing.in_own_graph(dependency.wanted).filter(|_| !held.is_empty()) {
                self.graph.add(Dependency { wanted, held: &held, ..dependency });
            }
        } else {
            self.graph.add(dependency);
        }
        self.report_cycles(process);
        if self.sharing.is_sharing() {
            let participant =
                || Participant { pid: process.pid, layout: self.code.layout(), thread: self.threads.describe(thread) };
            self.sharing.depend(thread, dependency, participant);
        }
    }

    pub fn caught_up(&mut self, process: &Process) {
        self.follow_layout(process);
        self.run.events.fetch_add(std::mem::take(&mut self.uncounted), Relaxed);
        self.search_if_rested(process);
    }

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
        let problem = LockProblem::Deadlock(waiters.into_iter().map(stuck).collect());
        let finding = LockFinding { pid: process.pid, layout: Arc::clone(&process.layout), event_index: None, problem };
        self.run.reporter.lock_finding(finding);
    }

    pub fn cannot_look(&self, cause: &io::Error) {
        self.run.reporter.caveat(Caveat {
            message: format!("a process that has hung may go unnoticed, since its memory cannot be read: {cause}"),
            help: Some("run rvtrace as root, or with `CAP_SYS_PTRACE`".into()),
        });
    }

    pub fn ended(&mut self, process: &Process) {
        self.has_ended = true;
        self.follow_layout(process);
        self.run.events.fetch_add(self.uncounted, Relaxed);
        self.graph.settle();
        self.report_cycles(process);
        self.nestings.ended(process);

        self.hand_in_samples();
        self.sharing.ended();
        self.run.admit(self.graph.losses(), format_args!("the locks of `{}`", process.program.display()));
    }

    fn nest(&mut self, process: &Process, thread: ThreadId, dependency: (&[Held], Held, &[u64])) {
        let created_at = |lock: Lock| self.graph.lock(place(lock.address, lock.kind), Some(lock.stamp)).created_at;
        let describe = || (self.threads.describe(thread), self.run.events.load(Relaxed) + self.uncounted);
        self.nestings.dependency((process, thread), dependency, created_at, describe);
    }

    fn follow_layout(&mut self, process: &Process) {
        if !self.code.is_at(&process.layout) {
            // The locks of a library that is going away have names only in the old layout.
            self.search_if_rested(process);
            self.hand_in_samples();
            self.code.move_to(&process.layout);
        }
    }

    fn hand_in_samples(&mut self) {
        let samples = self.samples.take();
        if !samples.is_empty() {
            self.run.reporter.samples(self.code.layout(), samples);
        }
    }

    fn search_if_rested(&mut self, process: &Process) {
        let search = || {
            self.graph.settle();
            self.sharing.settle();
        };
        if self.outside.search_if_rested(search) {
            self.report_cycles(process);
            self.nestings.searched(process);
        }
    }

    fn thread_ended(&mut self, process: &Process, thread: ThreadId, handle: u64, held: &[Held]) {
        let taken = |held: &Held| Taken { lock: self.known_lock(held.lock), shared: held.shared, site: held.site };
        let held = self.run.traits.left_held(held);
        // A lock on a file outlives the thread that took it.
        let held: Vec<_> = held.iter().filter(|held| !self.run.is_on_file(hold(held).place)).map(taken).collect();
        if !held.is_empty() {
            let thread = self.threads.describe(thread);
            self.report(process, LockProblem::ExitLocked { thread, held });
        }
        self.graph.order().ended(lock_graph::ThreadId(thread.0), handle);
        self.threads.ended(thread);
        if self.threads.is_sweep_due() {
            self.threads.sweep(self.graph.order().witnesses().map(|witness| ThreadId(witness.0)));
        }
    }

    fn report_cycles(&mut self, process: &Process) {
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

    fn known_lock(&self, lock: Lock) -> LockRef {
        self.lock_ref(self.graph.lock(place(lock.address, lock.kind), Some(lock.stamp)))
    }

    fn lock_ref(&self, lock_graph::Lock { place, created_at }: lock_graph::Lock) -> LockRef {
        let place = turnstile::lock_of(place);
        LockRef { created_at, whereabouts: self.sharing.whereabouts(place), ..self.run.lock_ref(place) }
    }

    fn report(&self, process: &Process, problem: LockProblem) {
        let event_index = (!self.has_ended).then(|| self.run.events.load(Relaxed) + self.uncounted);
        let finding = LockFinding { pid: process.pid, layout: self.code.layout(), event_index, problem };
        self.run.reporter.lock_finding(finding);
    }
}

fn place(address: u64, kind: LockKind) -> Place {
    Place { address, kind: kind.0 }
}

fn hold(&Held { lock, shared, site }: &Held) -> Hold {
    Hold { place: place(lock.address, lock.kind), stamp: lock.stamp, shared, site }
}
