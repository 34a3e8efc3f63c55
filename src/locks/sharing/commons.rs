//! The one graph of a run that has the dependencies in which a shared lock takes part.

use std::sync::Arc;

use agent::{Invocation, Layout, Pid};
use foldhash::{HashMap, HashSet};
use lock_graph::{Cycle, Graph, Place, Step, ThreadId};

use crate::locks::{GRAPH_BYTES, turnstile};
use crate::memory::GraphKeeper;
use crate::report::{CycleEdge, Latency, LockFinding, LockProblem, LockRef, Taken, ThreadRef};

const SMALLEST_SWEEP: usize = 1024;

pub struct Commons {
    pub graph: Graph,
    pub threads: HashMap<ThreadId, Participant>,
    /// Each as the last process to use it has it.
    pub locks: HashMap<Place, LockRef>,
    keeper: GraphKeeper,
    last_thread: u32,
    sweep_at: usize,
}

/// A thread, with what a report needs after its process has ended.
pub struct Participant {
    pub pid: Pid,
    pub invocation: Invocation,
    pub layout: Arc<Layout>,
    pub thread: ThreadRef,
}

impl Default for Commons {
    fn default() -> Self {
        let (threads, locks, keeper) = Default::default();
        Self { graph: Graph::new(GRAPH_BYTES), threads, locks, keeper, last_thread: 0, sweep_at: SMALLEST_SWEEP }
    }
}

impl Commons {
    pub fn new_thread(&mut self) -> ThreadId {
        self.last_thread = self.last_thread.wrapping_add(1);
        ThreadId(self.last_thread)
    }

    /// The new cycles that go through several processes. Each process finds its own with all that it knows.
    pub fn take_findings(&mut self) -> Vec<LockFinding> {
        self.keeper.keep(&mut self.graph);
        let cycles = self.graph.take_cycles().into_iter().filter(turnstile::is_news);
        let findings = cycles.filter_map(|cycle| self.finding(cycle)).collect();
        self.sweep_if_due();
        findings
    }

    fn finding(&self, Cycle { steps, latent }: Cycle) -> Option<LockFinding> {
        let invocations =
            steps.iter().filter_map(|step| Some(self.threads.get(&step.thread)?.invocation.clone())).collect();
        let edges: Vec<_> = steps.into_iter().map(|step| self.edge(step)).collect::<Option<_>>()?;
        let (pid, layout) = edges.first()?.process.clone()?;
        let is_alone = edges.iter().flat_map(|edge| &edge.process).all(|(other, _)| *other == pid);
        let latent = latent.map(|latency| Latency::of(latency, |gate| self.locks.get(&gate.place).cloned()));
        (!is_alone).then(|| LockFinding {
            pid,
            invocations,
            layout,
            event_index: None,
            problem: LockProblem::Cycle { edges, latent },
        })
    }

    fn edge(&self, Step { thread, held, wanted, stack }: Step) -> Option<CycleEdge> {
        let Participant { pid, layout, thread, .. } = self.threads.get(&thread)?;
        let taken = |lock_graph::Taken { lock, shared, site }| {
            Some(Taken { lock: self.locks.get(&turnstile::lock_of(lock.place))?.clone(), shared, site })
        };
        let (thread, process) = (thread.clone(), Some((*pid, Arc::clone(layout))));
        Some(CycleEdge { thread, held: taken(held)?, wanted: taken(wanted)?, stack, process })
    }

    fn sweep_if_due(&mut self) {
        if self.threads.len() + self.locks.len() > self.sweep_at {
            let witnesses: HashSet<_> = self.graph.order().witnesses().collect();
            self.threads.retain(|thread, _| witnesses.contains(thread));
            self.locks.retain(|&place, _| self.graph.has(place) || self.graph.has(turnstile::of(place)));
            self.sweep_at = SMALLEST_SWEEP + 2 * (self.threads.len() + self.locks.len());
        }
    }
}
