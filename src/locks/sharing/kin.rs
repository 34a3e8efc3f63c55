//! Which process of a run forked which, and has waited for it.

use std::sync::{Arc, Mutex};

use agent::{Pid, ThreadId};
use foldhash::HashMap;
use lock_graph::{Lineage, Moment, Strand};

use crate::mutex::lock;

/// The tables are swept of processes that nobody waited for, and of forks that failed, at no fewer entries than this.
const SMALLEST_SWEEP: usize = 1 << 12;

#[derive(Default)]
pub struct Kin(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    /// A process keeps its entry from one program to the next.
    processes: HashMap<Pid, Arc<Lineage>>,
    /// The forks whose children have yet to show, by ticket.
    forks: HashMap<u64, (Pid, Moment)>,
    /// By the parent, and the id that it knows the child by.
    children: HashMap<(Pid, Pid), Pid>,
    sweep_at: usize,
}

/// One program's part in that.
pub struct Relative {
    pid: Pid,
    lineage: Arc<Lineage>,
    threads: HashMap<ThreadId, Arc<Strand>>,
}

impl Relative {
    pub fn new(kin: &Kin, pid: Pid) -> Self {
        Self { pid, lineage: Arc::clone(lock(&kin.0).processes.entry(pid).or_default()), threads: HashMap::default() }
    }

    pub fn spawned(&mut self, parent: ThreadId, child: ThreadId) {
        let parent = self.thread(parent);
        self.threads.insert(child, self.lineage.begin_thread(Some(&parent)));
    }

    pub fn ended(&mut self, thread: ThreadId) {
        self.threads.remove(&thread).inspect(|thread| self.lineage.end_thread(thread));
    }

    pub fn present(&mut self, thread: ThreadId) -> Moment {
        let thread = self.thread(thread);
        self.lineage.present(&thread)
    }

    pub fn forking(&mut self, kin: &Kin, thread: ThreadId, ticket: u64) {
        let thread = self.thread(thread);
        lock(&kin.0).forks.insert(ticket, (self.pid, self.lineage.step(&thread)));
    }

    pub fn forked(&mut self, kin: &Kin, ticket: u64, child: Pid, known_as: Pid) {
        let mut tables = lock(&kin.0);
        tables.sweep_if_due();
        let Some((parent, moment)) = tables.forks.remove(&ticket) else { return };
        let lineage = Arc::new(Lineage::forked(moment));
        if child == self.pid {
            (self.lineage, self.threads) = (Arc::clone(&lineage), HashMap::default());
        }
        tables.processes.insert(child, lineage);
        tables.children.insert((parent, known_as), child);
    }

    pub fn awaited(&mut self, kin: &Kin, thread: ThreadId, known_as: Pid) {
        let (thread, mut tables) = (self.thread(thread), lock(&kin.0));
        let child = tables.children.remove(&(self.pid, known_as)).and_then(|child| tables.processes.remove(&child));
        child.inspect(|child| child.awaited(self.lineage.step(&thread)));
    }

    pub fn thread(&mut self, thread: ThreadId) -> Arc<Strand> {
        Arc::clone(self.threads.entry(thread).or_insert_with(|| self.lineage.begin_thread(None)))
    }
}

impl Tables {
    fn sweep_if_due(&mut self) {
        if self.processes.len().max(self.forks.len()) > self.sweep_at.max(SMALLEST_SWEEP) {
            self.processes.retain(|_, lineage| Arc::strong_count(lineage) > 1);
            self.children.retain(|_, child| self.processes.contains_key(child));
            self.forks.retain(|_, (parent, _)| self.processes.contains_key(parent));
            self.sweep_at = 2 * self.processes.len().max(self.forks.len());
        }
    }
}
