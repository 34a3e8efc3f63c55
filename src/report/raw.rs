//! Lock findings as the analysis has them: addresses, not yet names.

use std::sync::Arc;

use agent::{Invocation, Layout, Pid, Process, Tid};

/// A finding about the locks of one process.
#[derive(Clone, Debug)]
pub struct LockFinding {
    /// The process.
    pub pid: Pid,
    /// That of the process, and then those of any others that take part.
    pub invocations: Vec<Invocation>,
    /// Resolves every address in `problem`.
    pub layout: Arc<Layout>,
    /// How many events of the run had been seen when it was found; `None` if it was found at the end.
    pub event_index: Option<u64>,
    /// What is wrong.
    pub problem: LockProblem,
}

impl LockFinding {
    /// Of that process alone, and at no event.
    pub fn new(process: &Process, problem: LockProblem) -> Self {
        let (invocations, layout) = (vec![process.invocation.clone()], Arc::clone(&process.layout));
        Self { pid: process.pid, invocations, layout, event_index: None, problem }
    }
}

/// What is wrong with some locks.
#[derive(Clone, Debug)]
pub enum LockProblem {
    /// `lock_order`, or with a `latent` reason `lock_order_latent`.
    Cycle {
        /// Each edge wants the lock that the next one holds, and the last wants the first's.
        edges: Vec<CycleEdge>,
        /// Why it could not deadlock in this run.
        latent: Option<Latency>,
    },
    /// `unlock_unowned`: `thread` releases `lock` at `stack`. `holder` has the thread that holds it and its site.
    UnlockUnowned { thread: ThreadRef, lock: LockRef, stack: Vec<u64>, holder: Option<(ThreadRef, u64)> },
    /// `destroy_locked`, with the fields of `UnlockUnowned`.
    DestroyLocked { thread: ThreadRef, lock: LockRef, stack: Vec<u64>, holder: Option<(ThreadRef, u64)> },
    /// `exit_locked`: `thread` ends while it holds these.
    ExitLocked { thread: ThreadRef, held: Vec<Taken> },
    /// `deadlock`: each thread waits for the next, and the last for the first. There is at least one.
    Deadlock(Vec<Stuck>),
}

/// A thread that waits for another, and will for ever.
#[derive(Clone, Debug)]
pub struct Stuck {
    /// The thread.
    pub thread: ThreadRef,
    /// The lock or barrier that it waits for, if that has an address.
    pub object: Option<LockRef>,
    /// All else that was seen of it.
    pub waiter: agent::Waiter,
}

/// A thread waits for one lock while it holds another.
#[derive(Clone, Debug)]
pub struct CycleEdge {
    /// The thread.
    pub thread: ThreadRef,
    /// The lock that it holds.
    pub held: Taken,
    /// The lock that it waits for.
    pub wanted: Taken,
    /// Where it waits, innermost first, from `wanted.site` on.
    pub stack: Vec<u64>,
    /// In a cycle through several processes, the thread's own, with what resolves the addresses of this edge.
    pub process: Option<(Pid, Arc<Layout>)>,
}

impl CycleEdge {
    /// Whether all that the thread holds of the cycle is its place in front of new readers.
    pub fn is_of_queued_writer(&self) -> bool {
        !self.wanted.shared && self.held.lock == self.wanted.lock
    }
}

/// Why a cycle could not deadlock in this run.
#[derive(Clone, Debug)]
pub enum Latency {
    /// Threads of the cycle hold a common lock, which is named if it is known.
    Gate(Option<LockRef>),
    /// One thread makes more than one of the edges.
    SameThread,
    /// Thread creation, a join or a barrier orders the edges.
    Ordered,
}

impl Latency {
    pub fn of(latency: lock_graph::Latency, describe: impl FnOnce(lock_graph::Lock) -> Option<LockRef>) -> Self {
        match latency {
            lock_graph::Latency::Gate(gate) => Self::Gate(gate.and_then(describe)),
            lock_graph::Latency::SameThread => Self::SameThread,
            lock_graph::Latency::Ordered => Self::Ordered,
        }
    }
}

/// A lock, and how and where it was taken.
#[derive(Clone, Debug)]
pub struct Taken {
    /// The lock.
    pub lock: LockRef,
    /// Whether it was taken for reading.
    pub shared: bool,
    /// An address inside the call that took it.
    pub site: u64,
}

/// What is known of a lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockRef {
    /// Its address, or whatever value the spec identifies it by.
    pub address: u64,
    /// The name of its `lock` block, such as `mutex`.
    pub kind: Arc<str>,
    /// An address inside the call that made it.
    pub created_at: Option<u64>,
    /// Where it is, if processes may share it.
    pub whereabouts: Option<Whereabouts>,
}

/// A place that means the same to every process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// In shared memory, which may be that of a file.
    Memory { path: Option<Arc<str>>, offset: u64 },
    /// On the range of a file that starts at this byte.
    File { path: Arc<str>, byte: u64 },
}

/// What is known of a thread.
#[derive(Clone, Debug)]
pub struct ThreadRef {
    /// Its number in its process, where the first thread is 1.
    pub number: u32,
    /// The kernel's id for it.
    pub tid: Option<Tid>,
    /// Its name.
    pub name: Option<String>,
}
