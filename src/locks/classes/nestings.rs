//! Picks the dependencies of a process that may tell something new about classes, and sends them on in batches.
//!
//! Locks outside modules differ only by their sites, so a million short-lived ones make one nesting.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use agent::{Held, Invocation, Layout, Lock, Pid, Process, ThreadId};
use foldhash::HashSet;

use super::{Sighting, Task};
use crate::report::{CycleEdge, Latency, Reporter, ThreadRef, split_bit};

/// A batch is sent at this many locks. The reporter's queue holds many batches.
const BATCH: usize = 256;
/// It starts afresh at this many nestings. What it forgets is still known to the judge.
const MOST_REMEMBERED: usize = 1 << 16;
/// A thread that holds more locks has taken them in a loop, so one of each site stands for the later ones.
const MOST_TOLD_APART: usize = 64;

/// Tells processes apart, which their ids do not.
static SERIALS: AtomicU64 = AtomicU64::new(0);

/// A lock as a thread took it.
#[derive(Clone, Copy, Debug)]
pub struct Hold {
    pub address: u64,
    pub created_at: Option<u64>,
    pub site: u64,
    pub shared: bool,
}

impl Hold {
    pub fn at<'a>(&self, stack: &'a [u64]) -> Sighting<'a> {
        Sighting { address: self.address, created_at: self.created_at, stack }
    }
}

/// A thread waits for a lock while it holds others.
#[derive(Clone, Debug)]
pub struct Nesting {
    pub id: ThreadId,
    pub thread: ThreadRef,
    pub event_index: u64,
    /// Oldest first.
    pub held: Vec<Hold>,
    pub wanted: Hold,
    /// It starts at the site of `wanted`.
    pub stack: Vec<u64>,
}

pub enum Item {
    Nesting(Nesting),
    /// A cycle of single locks, which has been reported.
    Cycle(Vec<CycleEdge>, Option<Latency>),
    /// The thread's nestings so far lacked a lock that may be their gate.
    Retraction(ThreadId),
    /// The cycles of single locks so far have all been given.
    Searched,
    Ended,
}

pub struct Batch {
    pub serial: u64,
    pub pid: Pid,
    pub program: String,
    pub invocation: Invocation,
    pub layout: Arc<Layout>,
    pub items: Vec<Item>,
}

pub struct Nestings {
    reporter: Arc<Reporter>,
    serial: u64,
    /// That of `items`.
    layout: Arc<Layout>,
    items: Vec<Item>,
    /// How many locks they have.
    size: usize,
    seen: HashSet<u64>,
    holds: Vec<Hold>,
    is_searched: bool,
    /// Whether the judge must hear of its end.
    is_awaited: bool,
}

impl Nestings {
    /// With a hierarchy, the judge looks for its classes even in a process that nests no locks.
    pub fn new(reporter: &Arc<Reporter>, process: &Process, has_hierarchy: bool) -> Self {
        let (reporter, layout) = (Arc::clone(reporter), Arc::clone(&process.layout));
        let (serial, (items, seen, holds)) = (SERIALS.fetch_add(1, Relaxed), Default::default());
        Self { reporter, serial, layout, items, size: 0, seen, holds, is_searched: true, is_awaited: has_hierarchy }
    }

    /// `describe` gives the thread and the index of the event.
    pub fn dependency(
        &mut self,
        (process, id): (&Process, ThreadId),
        (held, wanted, stack): (&[Held], Held, &[u64]),
        created_at: impl Fn(Lock) -> Option<u64>,
        describe: impl FnOnce() -> (ThreadRef, u64),
    ) {
        if !Arc::ptr_eq(&self.layout, &process.layout) {
            self.send(process);
            self.layout = Arc::clone(&process.layout);
            self.seen.clear();
        } else if self.seen.len() == MOST_REMEMBERED {
            self.seen.clear();
        }
        let mut hasher = self.seen.hasher().build_hasher();
        (stack, process.was_running.then_some(id)).hash(&mut hasher);
        let mut hold = |&Held { lock, shared, site }: &Held| {
            let (address, created_at) = (lock.address, created_at(lock));
            (self.layout.locate(split_bit(address).0).map_or(0, |_| address), created_at.unwrap_or(0), site, shared)
                .hash(&mut hasher);
            Hold { address, created_at, site, shared }
        };
        self.holds.clear();
        let (oldest, rest) = held.split_at(held.len().min(MOST_TOLD_APART));
        self.holds.extend(oldest.iter().chain(newest_of_each_site(rest)).map(&mut hold));
        let wanted = hold(&wanted);
        if self.seen.insert(hasher.finish()) {
            let ((thread, event_index), held) = (describe(), self.holds.clone());
            let stack = if stack.is_empty() { vec![wanted.site] } else { stack.into() };
            self.size += held.len();
            self.push(Item::Nesting(Nesting { id, thread, event_index, held, wanted, stack }));
            if self.size >= BATCH {
                self.send(process);
            }
        }
    }

    pub fn cycle(&mut self, edges: &[CycleEdge], latent: Option<&Latency>) {
        self.push(Item::Cycle(edges.into(), latent.cloned()));
    }

    pub fn retract(&mut self, thread: ThreadId) {
        if self.is_awaited {
            self.seen.clear();
            self.push(Item::Retraction(thread));
        }
    }

    pub fn searched(&mut self, process: &Process) {
        if !std::mem::replace(&mut self.is_searched, true) {
            self.items.push(Item::Searched);
            self.send(process);
        }
    }

    pub fn ended(&mut self, process: &Process) {
        if self.is_awaited {
            self.searched(process);
            self.layout = Arc::clone(&process.layout);
            self.items.push(Item::Ended);
            self.send(process);
        }
    }

    fn push(&mut self, item: Item) {
        self.items.push(item);
        (self.is_searched, self.is_awaited) = (false, true);
    }

    fn send(&mut self, process: &Process) {
        if !self.items.is_empty() {
            let (layout, items) = (Arc::clone(&self.layout), std::mem::take(&mut self.items));
            let program = process.program.file_name().unwrap_or_default().to_string_lossy().into();
            self.size = 0;
            let (serial, pid, invocation) = (self.serial, process.pid, process.invocation.clone());
            self.reporter.classes(Task::Judge(Batch { serial, pid, program, invocation, layout, items }));
        }
    }
}

fn newest_of_each_site(held: &[Held]) -> impl Iterator<Item = &Held> {
    let mut newest: Vec<&Held> = Vec::new();
    for hold in held.iter().rev() {
        if !newest.iter().any(|later| (later.site, later.shared) == (hold.site, hold.shared)) {
            newest.push(hold);
        }
    }
    newest.into_iter().rev()
}
