//! Joins the events of all families into one stream.
//!
//! Families share no counter, so only time can order their events. Each says up to when it has handed everything over,
//! and an event is let through once all have got past it.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{Batch, Elapsed, Entry, Happening, ProcessKey};
use crate::Pid;

const TICK: u64 = 25_000_000;

#[derive(Default)]
pub struct Merge {
    queues: HashMap<u64, Queue>,
    last_tick: Elapsed,
    running: HashMap<Pid, ProcessKey>,
    /// The reverse, which also has those that have made way for another of their pid.
    pids: HashMap<ProcessKey, Pid>,
    replaced: HashSet<ProcessKey>,
}

#[derive(Default)]
struct Queue {
    batches: VecDeque<Batch>,
    /// How many entries of the first have gone, and how many of all have not.
    gone: usize,
    waiting: usize,
    /// No later entry is of an earlier time. `None` if there will be none.
    until: Option<Elapsed>,
}

impl Merge {
    pub fn add(&mut self, family: u64, batch: Batch, until: Option<Elapsed>) {
        let queue = self.queues.entry(family).or_default();
        (queue.waiting, queue.until) = (queue.waiting + batch.entries.len(), until);
        queue.batches.extend(Some(batch).filter(|batch| !batch.entries.is_empty()));
    }

    /// How many entries of a family wait for the others.
    pub fn waiting(&self, family: u64) -> usize {
        self.queues.get(&family).map_or(0, |queue| queue.waiting)
    }

    /// Moves all that may go to `out`, which is empty.
    pub fn release(&mut self, out: &mut Batch) {
        let horizon = self.queues.values().filter_map(|queue| queue.until).min();
        self.queues.retain(|_, queue| {
            queue.release(horizon.unwrap_or(Elapsed(u64::MAX)), out);
            queue.until.is_some() || queue.waiting > 0
        });
        out.entries.sort_by_key(|entry| entry.time);
        self.keep_pids_apart(&mut out.entries);
        if let Some(time) = horizon.filter(|horizon| horizon.0 >= self.last_tick.0 + TICK) {
            self.last_tick = time;
            out.entries.push(Entry { time, what: Happening::Tick });
        }
    }

    /// The end of a program that has called `execve` is noticed only some time after the next has started.
    fn keep_pids_apart(&mut self, entries: &mut Vec<Entry>) {
        let mut index = 0;
        while let Some(Entry { time, what }) = entries.get(index) {
            let process = what.process();
            let is_late = !self.replaced.is_empty() && process.is_some_and(|process| self.replaced.contains(&process));
            match *what {
                Happening::Started(key, ref program) => {
                    self.pids.insert(key, program.pid);
                    if let Some(earlier) = self.running.insert(program.pid, key) {
                        self.replaced.insert(earlier);
                        entries.insert(index, Entry { time: *time, what: Happening::Ended(earlier) });
                        index += 1;
                    }
                }
                Happening::Ended(key) => {
                    if let Some(pid) = self.pids.remove(&key).filter(|_| !self.replaced.remove(&key)) {
                        self.running.remove(&pid);
                    }
                }
                _ => {}
            }
            if is_late {
                entries.remove(index);
            } else {
                index += 1;
            }
        }
    }
}

impl Queue {
    fn release(&mut self, horizon: Elapsed, out: &mut Batch) {
        while let Some(batch) = self.batches.front() {
            let rest = &batch.entries[self.gone..];
            let due = &rest[..rest.partition_point(|entry| entry.time <= horizon)];
            due.iter().for_each(|entry| out.push_from(batch, entry));
            (self.gone, self.waiting) = (self.gone + due.len(), self.waiting - due.len());
            if self.gone < batch.entries.len() {
                return;
            }
            self.batches.pop_front();
            self.gone = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Program, ThreadId};

    fn batch(entries: impl IntoIterator<Item = (u64, Happening)>) -> Batch {
        let entries = entries.into_iter().map(|(time, what)| Entry { time: Elapsed(time), what });
        Batch { entries: entries.collect(), ..Batch::default() }
    }

    fn released(merge: &mut Merge) -> Batch {
        let mut out = Batch::default();
        merge.release(&mut out);
        out
    }

    fn started(key: u32) -> Happening {
        let program = Program {
            pid: Pid(7),
            path: "app".into(),
            invocation: Default::default(),
            is_copy: false,
            was_running: false,
            first_thread: ThreadId(1),
        };
        Happening::Started(ProcessKey(key), Box::new(program))
    }

    #[test]
    fn an_entry_waits_until_every_family_is_past_it() {
        let (mut merge, gap) = (Merge::default(), |key| Happening::Gap(ProcessKey(key)));
        merge.add(1, batch([(10, gap(1)), (30, gap(1))]), Some(Elapsed(40)));
        merge.add(2, Batch::default(), Some(Elapsed(15)));
        assert_eq!((released(&mut merge).entries, merge.waiting(1)), (batch([(10, gap(1))]).entries, 1));
        merge.add(2, batch([(20, gap(2))]), None);
        assert_eq!(released(&mut merge).entries, batch([(20, gap(2)), (30, gap(1))]).entries);
    }

    #[test]
    fn a_process_ends_once_and_before_the_next_of_its_pid() {
        let (mut merge, ended) = (Merge::default(), |key| Happening::Ended(ProcessKey(key)));
        merge.add(1, batch([(10, started(1)), (30, ended(1))]), None);
        merge.add(2, batch([(20, started(2)), (40, ended(2))]), None);
        let expected = batch([(10, started(1)), (20, ended(1)), (20, started(2)), (40, ended(2))]);
        assert_eq!(released(&mut merge).entries, expected.entries);
        assert!(merge.running.is_empty() && merge.pids.is_empty() && merge.replaced.is_empty());
    }
}
