//! Feeds the events of one process to its lock graph, and reports what comes of them.

mod dependencies;
mod findings;

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use agent::{Event, Held, Misuse, Process, ThreadId, Threading};
use lock_graph::{Graph, Hold, Place};
use probes::LockKind;

use super::classes::Nestings;
use super::code::Code;
use super::endings::Endings;
use super::globals::Globals;
use super::granules::Granules;
use super::rust::Scopes;
use super::samples::Samples;
use super::sharing::Sharing;
use super::threads::Threads;
use super::{GRAPH_BYTES, Locks, Outside, barriers};
use crate::memory::{self, GraphKeeper};
use crate::mutex::lock;
use crate::report::{LockProblem, Taken};

pub struct ProcessLocks {
    run: Arc<Locks>,
    graph: Graph,
    keeper: GraphKeeper,
    threads: Threads,
    sharing: Sharing,
    code: Code,
    endings: Endings,
    globals: Globals,
    granules: Granules,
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
        lock(&run.invocations).insert(process.pid, process.invocation.clone());
        Self {
            sharing: Sharing::new(Arc::clone(&run), process.pid),
            nestings: Nestings::new(&run.reporter, process, run.has_hierarchy && !process.invocation.is_passed_over),
            run,
            graph,
            keeper: GraphKeeper::default(),
            threads: Threads::default(),
            code: Code::new(&process.layout),
            scopes: Scopes::default(),
            endings: Endings::default(),
            globals: Globals::default(),
            granules: Granules::default(),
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
        if memory::is_limited() {
            self.keeper.keep(&mut self.graph);
            self.report_cycles(process);
            memory::tell(|caveat| self.run.reporter.caveat(caveat));
        }
        if self.scopes.take(self.graph.order(), thread, Threading::of(event)) {
            return;
        }
        let own = lock_graph::ThreadId(thread.0);
        self.sharing.hear(thread, event);
        match event {
            Event::Dependency { wanted, held, stack } => self.depend(process, thread, wanted, held, stack),
            Event::Queued { wanted, held, stack } => self.queue(process, thread, wanted, held, stack),
            Event::LockCreated { address, kind, site } => {
                self.end_turnstile(place(address, kind));
                self.globals.note([place(address, kind)], &process.layout);
                self.graph.lock_created(place(address, kind), site);
                self.report_cycles(process);
            }
            Event::LockDestroyed { address, kind } => {
                self.end_lock(place(address, kind));
                for other in self.granules.ending_with(place(address, kind), &self.run.layouts) {
                    let (address, kind) = (other.address, LockKind(other.kind));
                    self.sharing.hear(thread, Event::LockDestroyed { address, kind });
                    self.end_lock(other);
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
            Event::Arrived { barrier } => barriers::arrived(self.graph.order(), own, barrier),
            Event::Departed { barrier } => barriers::departed(self.graph.order(), own, barrier),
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

    pub fn caught_up(&mut self, process: &Process) {
        self.follow_layout(process);
        self.run.events.fetch_add(std::mem::take(&mut self.uncounted), Relaxed);
        self.search_if_rested(process);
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
        // The next program of the process may have begun already.
        if let Entry::Occupied(known) = lock(&self.run.invocations).entry(process.pid)
            && *known.get() == process.invocation
        {
            known.remove();
        }
        self.run.admit(self.graph.losses(), format_args!("the locks of `{}`", process.program.display()));
    }

    fn end_lock(&mut self, place: Place) {
        self.end_turnstile(place);
        self.graph.lock_destroyed(place);
    }

    fn follow_layout(&mut self, process: &Process) {
        if !self.code.is_at(&process.layout) {
            // The locks of a library that is going away have names only in the old layout.
            self.search_if_rested(process);
            self.hand_in_samples();
            for unloaded in self.code.present().unloaded_in(&process.layout) {
                self.globals.take(&unloaded.range).for_each(|place| self.graph.lock_destroyed(place));
            }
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
}

fn place(address: u64, kind: LockKind) -> Place {
    Place { address, kind: kind.0 }
}

#[inline]
pub fn hold(&Held { lock, shared, site }: &Held) -> Hold {
    Hold { place: place(lock.address, lock.kind), stamp: lock.stamp, shared, site }
}
