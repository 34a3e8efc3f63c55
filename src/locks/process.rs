//! Feeds the events of one process to its lock graph, and reports what comes of them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use agent::{Awaited, Event, Held, Lock, Misuse, Process, ThreadId, Waiter};
use lock_graph::{Cycle, Dependency, Graph, Hold, Place};
use probes::LockKind;

use super::code::Code;
use super::samples::Samples;
use super::threads::Threads;
use super::{Locks, Outside};
use crate::report::{Caveat, CycleEdge, Latency, LockFinding, LockProblem, LockRef, Stuck, Taken, Want};

/// Past this, the graph forgets the locks that have lain unused for longest. Its tables and sweeps take half more.
const GRAPH_BYTES: usize = 40 << 20;

pub struct ProcessLocks {
    run: Arc<Locks>,
    graph: Graph,
    threads: Threads,
    code: Code,
    samples: Samples,
    /// Scratch space for the locks of one dependency.
    holds: Vec<Hold>,
    /// Events that the run's count does not have yet.
    uncounted: u64,
    pub outside: Outside,
    has_ended: bool,
}

impl ProcessLocks {
    pub fn new(run: Arc<Locks>, process: &Process) -> Self {
        let mut graph = Graph::new(GRAPH_BYTES);
        if process.was_running {
            graph.forget_past();
        }
        Self {
            run,
            graph,
            threads: Threads::default(),
            code: Code::new(&process.layout),
            samples: Samples::default(),
            holds: Vec::new(),
            uncounted: 0,
            outside: Outside::default(),
            has_ended: false,
        }
    }

    pub fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        self.follow_layout(process);
        self.uncounted += 1;
        let own = lock_graph::ThreadId(thread.0);
        match event {
            Event::Dependency { wanted, held, stack } => {
                self.holds.clear();
                self.holds.extend(held.iter().map(hold));
                self.graph.add(Dependency { thread: own, wanted: hold(&wanted), held: &self.holds, stack });
                self.report_cycles(process);
            }
            Event::LockCreated { address, kind, site } => {
                self.graph.lock_created(place(address, kind), site);
                self.report_cycles(process);
            }
            Event::LockDestroyed { address, kind } => self.graph.lock_destroyed(place(address, kind)),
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
            Event::HeldFromBefore => self.graph.forget_dependencies(own),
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

    pub fn caught_up(&mut self, process: &Process) {
        self.follow_layout(process);
        self.run.events.fetch_add(std::mem::take(&mut self.uncounted), Relaxed);
        self.search_if_rested(process);
    }

    pub fn deadlock(&mut self, process: &Process, waiters: Vec<Waiter>) {
        let stuck = |waiter: Waiter| {
            let lock = |address, kind: &str| LockRef { address, kind: kind.into(), created_at: None };
            let wanted = match waiter.awaits {
                Awaited::Mutex(address) => Want::Lock(lock(address, "mutex"), false),
                Awaited::Rwlock { address, shared } => Want::Lock(lock(address, "rwlock"), shared),
                Awaited::End => Want::End,
                Awaited::Refused => Want::Refused,
                Awaited::Orphan(address) => Want::Orphan(lock(address, "mutex")),
            };
            Stuck { thread: self.threads.describe_waiter(&waiter), wanted, stack: waiter.stack }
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

        self.hand_in_samples();

        let losses = self.graph.losses();
        if losses.unfinished_searches > 0 {
            self.run.reporter.caveat(Caveat {
                message: format!(
                    "the locks of `{}` are too entangled to try every cycle of three or more",
                    process.program.display()
                ),
                help: Some("fix the cycles that were reported, latent ones too, and run it again".into()),
            });
        }
        self.run.evicted.fetch_add(losses.evicted, Relaxed);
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
        if self.outside.search_if_rested(|| self.graph.settle()) {
            self.report_cycles(process);
        }
    }

    fn thread_ended(&mut self, process: &Process, thread: ThreadId, handle: u64, held: &[Held]) {
        if !held.is_empty() {
            let taken = |held: &Held| Taken { lock: self.known_lock(held.lock), shared: held.shared, site: held.site };
            let held = held.iter().map(taken).collect();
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
        for Cycle { steps, latent } in self.graph.take_cycles() {
            let edges = steps.into_iter().map(|step| self.edge(process, step)).collect();
            let latent = latent.map(|latency| match latency {
                lock_graph::Latency::Gate(gate) => Latency::Gate(gate.map(|gate| self.lock_ref(gate))),
                lock_graph::Latency::SameThread => Latency::SameThread,
                lock_graph::Latency::Ordered => Latency::Ordered,
            });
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
        CycleEdge { thread: self.threads.describe(thread), held, wanted, stack: step.stack }
    }

    fn known_lock(&self, lock: Lock) -> LockRef {
        self.lock_ref(self.graph.lock(place(lock.address, lock.kind), Some(lock.stamp)))
    }

    fn lock_ref(&self, lock_graph::Lock { place, created_at }: lock_graph::Lock) -> LockRef {
        let kind = self.run.kinds.get(usize::from(place.kind)).map_or_else(|| "lock".into(), Arc::clone);
        LockRef { address: place.address, kind, created_at }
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
