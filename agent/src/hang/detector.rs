//! What the lookouts of a run share: the surveys of processes that wait for each other, and who has been reported.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::circles::Choice;
use super::holds::Hold;
use super::proof::{self, Failure};
use super::survey::Survey;
use super::wait::{self, Word};
use super::wait_graph::{Tie, WaitGraph};
use super::{Awaited, Blocker, Deadlock, ProcessHandle, Taking, Waiter};
use crate::mutex::lock;
use crate::procfs::{self, Memory};
use crate::sys::process::PidFd;
use crate::{Pid, Tid};

const MOST_ENDED: usize = 4096;

/// Finds the deadlocks of a run, also those that take in several of its processes.
pub struct DeadlockDetector {
    /// The name of each `lock` block.
    kinds: Vec<String>,
    /// The least time between two rounds of a lookout.
    pub(super) rest: Duration,
    /// How many threads all lookouts had in their last rounds.
    pub(super) threads: AtomicUsize,
    /// The latest of each process that waits for something that another could hold.
    outward: Mutex<HashMap<Pid, Arc<Survey>>>,
    reported: Mutex<HashMap<Pid, HashSet<Tid>>>,
    /// The latest threads that may have left a shared lock held, oldest first.
    ended: Mutex<VecDeque<Tid>>,
}

impl DeadlockDetector {
    /// `kinds` are the names of the `lock` blocks, and `rest` is the least time between two looks at a process.
    pub fn new<'a>(kinds: impl IntoIterator<Item = &'a String>, rest: Duration) -> Self {
        let kinds = kinds.into_iter().cloned().collect();
        let (threads, outward, reported, ended) = Default::default();
        Self { kinds, rest, threads, outward, reported, ended }
    }

    /// The new deadlocks that a process is in, and whether another look should follow soon.
    pub(super) fn judge(&self, survey: &Arc<Survey>) -> (Vec<Deadlock>, bool) {
        let others = {
            let mut outward = lock(&self.outward);
            outward.remove(&survey.process.pid);
            let others = Vec::from_iter(survey.outlook.iter().flat_map(|_| outward.values().cloned()));
            outward.extend(survey.outlook.as_ref().map(|_| (survey.process.pid, survey.clone())));
            others
        };
        let surveys = Vec::from_iter([survey].into_iter().chain(&others).map(|survey| &**survey));
        let graph = WaitGraph::new(&surveys);
        let (choice, mut found, mut is_suspect) = (Choice::new(&graph), Vec::new(), false);
        for circle in choice.circles().iter().filter(|circle| circle[0] < survey.threads.len()) {
            let witnesses = choice.witnesses(circle);
            let ids = |&node: &usize| (graph.threads[node].0.process.pid, graph.threads[node].1.tid);
            let is_new = |reported: &HashMap<Pid, HashSet<Tid>>| {
                !witnesses.iter().map(ids).any(|(pid, tid)| reported.get(&pid).is_some_and(|it| it.contains(&tid)))
            };
            if !is_new(&lock(&self.reported)) {
                continue;
            }
            // The proof shows that these are still the processes that were surveyed.
            let processes = hung_processes(&graph, circle);
            let stacks = proof::prove(&choice, &witnesses, circle.len());
            is_suspect |= matches!(stacks, Err(Failure::TooEarly));
            let mut reported = lock(&self.reported);
            let Some(stacks) = stacks.ok().filter(|_| is_new(&reported)) else { continue };
            circle.iter().map(ids).for_each(|(pid, tid)| _ = reported.entry(pid).or_default().insert(tid));
            let waiter =
                |(place, stack)| self.waiter(&choice, circle[place], circle[(place + 1) % circle.len()], stack);
            let waiters = stacks.into_iter().enumerate().map(waiter).collect::<Option<_>>();
            found.extend(waiters.map(|waiters| Deadlock { waiters, processes }));
        }
        (found, is_suspect)
    }

    pub(super) fn note_end(&self, tid: Tid) {
        let mut ended = lock(&self.ended);
        if ended.len() == MOST_ENDED {
            ended.pop_front();
        }
        ended.push_back(tid);
    }

    /// A program also ends when its process goes on to another.
    pub(super) fn has_ended(&self, tid: Tid) -> bool {
        lock(&self.ended).contains(&tid) && !procfs::is_alive(tid)
    }

    pub(super) fn forget(&self, pid: Pid) {
        lock(&self.outward).remove(&pid);
        lock(&self.reported).remove(&pid);
    }

    fn waiter(&self, choice: &Choice, node: usize, next: usize, mut stack: Vec<u64>) -> Option<Waiter> {
        let ((survey, thread), (next_survey, next)) = (choice.graph.threads[node], choice.graph.threads[next]);
        let lock = |address, kind: &str, shared| Awaited::Lock { address, kind: kind.into(), shared };
        let tie = choice.tie(node)?;
        let awaits = match tie {
            Tie::Owner | Tie::AbsentOwner | Tie::Refused => match thread.wait()?.word {
                Word::Mutex(address) => lock(address, "mutex", false),
                Word::Rwlock { address, shared } => lock(address, "rwlock", shared),
                Word::Stream(inner) => {
                    let memory = Memory::open(thread.tid).ok()?;
                    match next.held().find(|hold| wait::is_stream_of(inner, hold.address, &memory)) {
                        Some(hold) => lock(hold.address, self.kinds.get(usize::from(hold.operation.kind()))?, false),
                        None => lock(inner, "lock of a stream", false),
                    }
                }
                Word::End => Awaited::End,
                Word::Refused => Awaited::Refused,
            },
            Tie::Holder(index) | Tie::Writer(index) | Tie::Gone(index) => {
                let hold = &thread.holdings.holds[index];
                lock(hold.address, self.kinds.get(usize::from(hold.operation.kind()))?, hold.is_shared())
            }
            Tie::File => thread.file().map(|it| Awaited::File { path: it.path.clone(), shared: it.wanted.shared })?,
            Tie::Barrier => Awaited::Barrier(thread.barrier?),
        };
        if let Awaited::Lock { address, .. } = awaits {
            // How the lock goes about its wait is of no interest.
            let own = thread.holdings.holds.iter().rfind(|hold| hold.address == address);
            stack.drain(..own.and_then(|hold| stack.iter().position(|&pc| pc == hold.site)).unwrap_or(0));
        }
        let taking = |hold: &Hold| Taking { site: hold.site, shared: hold.is_shared() };
        let blocker = match (tie, &awaits) {
            (Tie::Writer(_), _) => Blocker::Writer,
            (Tie::Gone(_) | Tie::AbsentOwner, Awaited::Lock { address, .. }) => {
                Blocker::Gone(survey.gone.values().find(|hold| hold.address == *address).map(taking))
            }
            (_, &Awaited::Lock { address, .. }) => {
                let is_it = |hold: &&Hold| next_survey.place(hold.address) == survey.place(address);
                Blocker::Next(next.held().find(is_it).map(taking))
            }
            (Tie::File, _) => {
                let wanted = thread.file()?.wanted;
                Blocker::Next(next.held().find(|hold| wanted.shares_file_with(hold)).map(taking))
            }
            _ => Blocker::Next(None),
        };
        let (pid, layout, name) =
            (survey.process.pid, survey.process.layout.clone(), survey.process.thread_name(thread.tid));
        Some(Waiter {
            pid,
            layout,
            tid: thread.tid,
            own_id: thread.own_id,
            rank: thread.rank,
            name,
            awaits,
            blocker,
            stack,
        })
    }
}

fn hung_processes(graph: &WaitGraph, circle: &[usize]) -> Vec<ProcessHandle> {
    let mut seen = HashSet::default();
    let surveys = circle.iter().map(|&node| graph.threads[node].0).filter(|survey| seen.insert(survey.process.pid));
    let hung = |Survey { process, inspector, .. }: &Survey| {
        ProcessHandle::new(process.pid, PidFd::open(process.pid), inspector.clone())
    };
    surveys.map(hung).collect()
}
