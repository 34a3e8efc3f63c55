//! Finds threads that wait for each other in a circle, or for one that is gone. It reads `/proc` alone, so it needs no
//! probe and stops nothing.
//!
//! A round asks each thread what it waits for, a few threads at a time. What that suggests is then proved at one instant.

mod circles;
mod stack;
#[cfg(test)]
mod tests;
mod wait;

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
pub use wait::Awaited;
use wait::Wait;

use crate::procfs::{self, Memory};
use crate::sys::process;
use crate::{Pid, Process, Tid};

/// The program's events wait while threads are asked, so one glance asks no more than this.
const THREADS_AT_ONCE: usize = 128;
const LEAST_REST: Duration = Duration::from_millis(500);
/// For each thread of every process that has a lookout. Asking one takes some microseconds.
const REST_FOR_THREAD: Duration = Duration::from_millis(2);
/// Attaching or leaving may have woken a thread, which needs a processor before it can go back to its wait.
const SETTLING: [Duration; 2] = [Duration::from_millis(4), Duration::from_millis(40)];

/// How many threads all lookouts had in their last rounds.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// A thread of a deadlock.
#[derive(Clone, Debug)]
pub struct Waiter {
    /// The kernel's id for it.
    pub tid: Tid,
    /// The id that it knows itself by, which differs in a pid namespace.
    pub own_id: Tid,
    /// Its place among the threads of its process, from 1 for the oldest.
    pub rank: u32,
    /// Its name.
    pub name: Option<String>,
    /// What it wants of the next thread in the circle.
    pub awaits: Awaited,
    /// Where it waits, as in [`Stack`](crate::Stack).
    pub stack: Vec<u64>,
}

/// Looks for deadlocks in one process, and tells of each once.
pub struct Lookout {
    /// Tells its program from a later one with its pid.
    auxiliary_vector: Option<Vec<u8>>,
    /// Those of the present round, of which so many have been asked.
    threads: Vec<Tid>,
    asked: usize,
    /// By the ids that the threads know themselves by.
    waits: HashMap<Tid, Wait>,
    next_round: Instant,
    rounds: u64,
    reported: HashSet<Tid>,
    /// The threads that were seen to end while they held a lock.
    pub departed: HashSet<Tid>,
}

impl Lookout {
    /// An error if this user may not look.
    pub fn new(pid: Pid) -> io::Result<Self> {
        if let Err(error) = Memory::open(pid.leader())
            && error.kind() == io::ErrorKind::PermissionDenied
        {
            return Err(error);
        }
        let (auxiliary_vector, next_round) = (identity(pid), Instant::now());
        let (threads, asked, waits, rounds, reported, departed) = Default::default();
        Ok(Self { auxiliary_vector, threads, asked, waits, next_round, rounds, reported, departed })
    }

    /// Does a little of the work, if any is due. In each deadlock a thread waits for the next, and the last for the first.
    pub fn glance(&mut self, process: &Process) -> Vec<Vec<Waiter>> {
        if self.asked == self.threads.len() {
            if Instant::now() < self.next_round {
                return Vec::new();
            }
            self.begin_round(process.pid);
        }
        self.ask(process, THREADS_AT_ONCE)
    }

    /// Does a whole round at once.
    pub fn last_look(&mut self, process: &Process) -> Vec<Vec<Waiter>> {
        let (mut found, mut pauses) = (Vec::new(), SETTLING.iter().take(if self.rounds < 2 { usize::MAX } else { 0 }));
        loop {
            self.begin_round(process.pid);
            let is_stirred = pauses.len() > 0 && self.threads.iter().any(|&tid| procfs::is_runnable(tid));
            found.extend(self.ask(process, usize::MAX));
            match pauses.next().filter(|_| is_stirred && self.reported.is_empty()) {
                Some(&pause) => std::thread::sleep(pause),
                None => return found,
            }
        }
    }

    fn begin_round(&mut self, pid: Pid) {
        THREADS.fetch_sub(self.threads.len(), Relaxed);
        (self.threads, self.asked) = (procfs::tasks(pid).collect(), 0);
        THREADS.fetch_add(self.threads.len(), Relaxed);
        self.waits.clear();
    }

    fn ask(&mut self, process: &Process, most: usize) -> Vec<Vec<Waiter>> {
        let mut memory = None;
        for &tid in self.threads[self.asked..].iter().take(most) {
            self.asked += 1;
            let wait = Wait::of(tid, &process.layout, &mut memory);
            self.waits.extend(wait.and_then(|wait| Some((procfs::own_id(tid)?, wait))));
        }
        if self.asked < self.threads.len() {
            return Vec::new();
        }
        self.next_round = Instant::now() + LEAST_REST.max(REST_FOR_THREAD * THREADS.load(Relaxed) as u32);
        self.rounds += 1;
        let mut next = self.waits.iter().map(|(&own_id, wait)| (own_id, wait.owner)).collect();
        let refused = self.waits.iter().filter(|(_, wait)| wait.awaits == Awaited::Refused).map(|(&own_id, _)| own_id);
        circles::close(&mut next, refused.collect(), |waiter| matches!(self.waits[&waiter].awaits, Awaited::Mutex(_)));
        let mut found = Vec::from_iter(circles::among(next).iter().filter_map(|circle| self.prove(process, circle)));
        let mut waiting = Vec::from_iter(self.waits.keys().copied());
        waiting.sort_by_key(|own_id| own_id.0);
        found.extend(waiting.into_iter().filter_map(|own_id| self.prove_orphan(process, own_id)));
        found
    }

    /// The first thread of a forked child holds what its parent's thread held, under that one's id. So an owner that is
    /// not there counts only if it was seen to end, or if it is the first thread that waits.
    fn prove_orphan(&mut self, process: &Process, own_id: Tid) -> Option<Vec<Waiter>> {
        let wait = &self.waits[&own_id];
        let is_suspect = wait.tid == process.pid.leader() || self.departed.contains(&wait.owner);
        if !is_suspect || !matches!(wait.awaits, Awaited::Mutex(_)) || self.reported.contains(&wait.tid) {
            return None;
        }
        // A child of `vfork` has the locks of its parent's threads in its own memory.
        if process::share_memory(wait.tid, wait.owner) {
            return None;
        }
        let is_owner = |tid| procfs::own_id(tid) == Some(wait.owner) && procfs::is_alive(tid);
        // One that ends after this has released its lock, which the proof then sees.
        let address =
            wait.private_mutex(&Memory::open(wait.tid).ok()?).filter(|_| !procfs::tasks(process.pid).any(is_owner))?;
        let waiters = self.prove(process, &[own_id])?;
        Some(waiters.into_iter().map(|waiter| Waiter { awaits: Awaited::Orphan(address), ..waiter }).collect())
    }

    /// No thread of the circle runs from before the locks are read until after, so at that time each waits for the next.
    fn prove(&mut self, process: &Process, circle: &[Tid]) -> Option<Vec<Waiter>> {
        let waits = Vec::from_iter(circle.iter().map(|own_id| &self.waits[own_id]));
        if waits.iter().all(|wait| self.reported.contains(&wait.tid)) {
            return None;
        }
        let switches = || waits.iter().map(|wait| procfs::switches_if_asleep(wait.tid)).collect::<Option<Vec<_>>>();
        let (before, mut memory) = (switches()?, None);
        let is_same = waits.iter().all(|&wait| Wait::of(wait.tid, &process.layout, &mut memory).as_ref() == Some(wait));
        let memory = memory.filter(|_| is_same)?;
        let waiter = |(wait, &own_id): (&&Wait, &Tid)| Waiter {
            tid: wait.tid,
            own_id,
            rank: self.threads.iter().position(|&tid| tid == wait.tid).map_or(0, |place| place as u32 + 1),
            name: process.thread_name(wait.tid),
            awaits: wait.awaits,
            stack: stack::frames(&wait.call, &process.layout, &memory).iter().map(|frame| frame.pc).collect(),
        };
        let waiters = waits.iter().zip(circle).map(waiter).collect();
        if switches()? != before || identity(process.pid) != self.auxiliary_vector {
            return None;
        }
        self.reported.extend(waits.iter().map(|wait| wait.tid));
        Some(waiters)
    }
}

impl Drop for Lookout {
    fn drop(&mut self) {
        THREADS.fetch_sub(self.threads.len(), Relaxed);
    }
}

/// A first thread that has ended no longer has it.
fn identity(pid: Pid) -> Option<Vec<u8>> {
    procfs::tasks(pid).find_map(|tid| procfs::auxiliary_vector(tid).filter(|vector| !vector.is_empty()))
}
