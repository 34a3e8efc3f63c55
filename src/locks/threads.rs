//! The numbers and names of a process's threads, for as long as a report may need them.

use agent::{ThreadId, Tid, Waiter};
use foldhash::{HashMap, HashSet};

use crate::report::ThreadRef;

/// A sweep spares this many of the threads that ended last, since they may have left a lock held.
const SPARED: usize = 1024;

#[derive(Default)]
pub struct Threads {
    known: HashMap<ThreadId, Thread>,
    /// Those that have ended since the last sweep, or that it spared, in order.
    ended: Vec<ThreadId>,
    /// How many ends a sweep waits for, beyond the least, so that its cost is a constant for each.
    patience: usize,
    numbered: u32,
}

struct Thread {
    identity: ThreadRef,
    has_ended: bool,
}

impl Threads {
    /// Threads are numbered as they are created, which varies less between runs than the order in which they start.
    pub fn spawned(&mut self, parent: ThreadId, child: ThreadId) {
        self.entry(parent);
        self.entry(child);
    }

    pub fn started(&mut self, id: ThreadId, tid: Tid) {
        self.entry(id).identity.tid = Some(tid);
    }

    pub fn named(&mut self, id: ThreadId, name: &[u8]) {
        self.entry(id).identity.name = Some(String::from_utf8_lossy(name).into_owned());
    }

    pub fn ended(&mut self, id: ThreadId) {
        self.entry(id).has_ended = true;
        self.ended.push(id);
    }

    pub fn describe(&mut self, id: ThreadId) -> ThreadRef {
        self.entry(id).identity.clone()
    }

    /// `None` for a thread that ended long ago, or never was.
    pub fn recall(&self, id: ThreadId) -> Option<ThreadRef> {
        self.known.get(&id).map(|thread| thread.identity.clone())
    }

    /// A thread that has hung may never have been heard of.
    pub fn describe_waiter(&self, waiter: &Waiter) -> ThreadRef {
        let is_it = |thread: &&Thread| !thread.has_ended && thread.identity.tid == Some(waiter.own_id);
        let number = self.known.values().find(is_it).map_or(waiter.rank, |thread| thread.identity.number);
        ThreadRef { number, tid: Some(waiter.tid), name: waiter.name.clone() }
    }

    /// A thread is often named after it has started to take locks.
    pub fn refresh_name(&mut self, id: ThreadId, look_up: impl FnOnce(Tid) -> Option<String>) {
        let Thread { identity, has_ended } = self.entry(id);
        if let Some(name) = identity.tid.filter(|_| !*has_ended).and_then(look_up) {
            identity.name = Some(name);
        }
    }

    pub fn is_sweep_due(&self) -> bool {
        self.ended.len() >= 2 * SPARED + self.patience
    }

    /// Forgets the threads that have ended, except for `witnesses` and the latest.
    pub fn sweep(&mut self, witnesses: impl Iterator<Item = ThreadId>) {
        self.ended.drain(..self.ended.len().saturating_sub(SPARED));
        let mut seen = 0;
        let needed: HashSet<_> = witnesses.inspect(|_| seen += 1).chain(self.ended.iter().copied()).collect();
        self.known.retain(|id, thread| !thread.has_ended || needed.contains(id));
        self.patience = seen.max(self.known.len());
    }

    fn entry(&mut self, id: ThreadId) -> &mut Thread {
        self.known.entry(id).or_insert_with(|| {
            self.numbered = self.numbered.saturating_add(1);
            Thread { identity: ThreadRef { number: self.numbered, tid: None, name: None }, has_ended: false }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_living_the_latest_and_witnesses_are_kept() {
        let (mut threads, main, witness) = (Threads::default(), ThreadId(0), ThreadId(7));
        for child in (1..=100_000).map(ThreadId) {
            threads.spawned(main, child);
            threads.ended(child);
            if threads.is_sweep_due() {
                threads.sweep([witness].into_iter());
            }
            assert!(threads.known.len() < 4 * SPARED);
        }
        let numbers = [0, 7, 8, 100_000].map(|id| threads.recall(ThreadId(id)).map(|thread| thread.number));
        assert_eq!(numbers, [Some(1), Some(8), None, Some(100_001)]);
    }
}
