//! Hears the threads, modules and locks of one process.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use agent::{Event, Lookout, Process, ProcessObserver, ThreadId, Tid, Totals, Waiter};
use foldhash::{HashMap, HashSet};

use super::RunObserver;
use crate::locks::{Asides, Outside, ProcessLocks};
use crate::mutex::lock;
use crate::recording::ProcessRecorder;

/// Most processes that a launch starts have ended by then, and are never looked at.
const YOUTH: Duration = Duration::from_millis(250);

/// The sums of the processes that have ended.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub processes: u64,
    pub threads: u64,
    pub acquisitions: u64,
    pub lost: u64,
    /// Whether any was running before the run.
    pub has_attached: bool,
}

pub struct Watch {
    locks: Option<ProcessLocks>,
    lookout: Option<Lookout>,
    /// When it gets its lookout, if it has yet to.
    lookout_due: Option<Instant>,
    /// The threads that have ended with a lock, and that no lookout has been told of.
    departed: Vec<Tid>,
    recorder: Option<ProcessRecorder>,
    threads: u64,
    /// The ids of the threads that have started and not ended, as the process knows them.
    running: HashMap<ThreadId, Tid>,
    /// Likewise those that were found hung, and that no probe has told of.
    unheard: HashSet<Tid>,
    tally: Arc<Mutex<Tally>>,
}

impl Watch {
    pub fn new(run: &RunObserver, process: &Process) -> Self {
        Self {
            locks: run.locks.as_ref().map(|locks| ProcessLocks::new(Arc::clone(locks), process)),
            lookout: None,
            lookout_due: None,
            departed: Vec::new(),
            recorder: run.recorder.as_ref().map(|recorder| recorder.process(process)),
            threads: 0,
            running: HashMap::default(),
            unheard: HashSet::default(),
            tally: Arc::clone(&run.tally),
        }
    }

    /// Has it look for deadlocks in the process itself, which a replay cannot.
    pub fn live(mut self, process: &Process) -> Self {
        let delay = if process.was_running { Duration::ZERO } else { YOUTH };
        self.lookout_due = Some(Instant::now() + delay);
        self.post_lookout(process);
        self
    }

    fn post_lookout(&mut self, process: &Process) {
        if let (Some(locks), Some(_)) = (&self.locks, self.lookout_due.take_if(|due| *due <= Instant::now())) {
            self.lookout = Lookout::new(process.pid).map_err(|cause| locks.cannot_look(&cause)).ok();
        }
        match &mut self.lookout {
            Some(lookout) => lookout.departed.extend(self.departed.drain(..)),
            None if self.lookout_due.is_none() => self.departed.clear(),
            None => {}
        }
    }

    pub fn deadlock(&mut self, process: &Process, waiters: Vec<Waiter>) {
        let running: HashSet<_> = self.running.values().collect();
        let is_unheard = |waiter: &&Waiter| !running.contains(&waiter.own_id) && !running.contains(&waiter.tid);
        self.unheard.extend(waiters.iter().filter(is_unheard).map(|waiter| waiter.own_id));
        self.recorder.iter_mut().for_each(|recorder| recorder.deadlock(process, &waiters));
        if let Some(locks) = &mut self.locks {
            locks.deadlock(process, waiters);
        }
    }

    fn look(&mut self, process: &Process, how: fn(&mut Lookout, &Process) -> Vec<Vec<Waiter>>) {
        let deadlocks = self.lookout.as_mut().map(|lookout| how(lookout, process)).unwrap_or_default();
        deadlocks.into_iter().for_each(|waiters| self.deadlock(process, waiters));
    }

    /// In a replay, what came from outside during the next step.
    pub fn expect(&mut self, asides: Asides) {
        if let Some(locks) = &mut self.locks {
            locks.outside = Outside::Replayed(asides);
        }
    }

    fn asides(&mut self) -> Option<Asides> {
        self.locks.as_mut().map(|locks| locks.outside.take())
    }
}

impl ProcessObserver for Watch {
    fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        match event {
            Event::ThreadStarted { tid } => {
                self.threads += 1;
                self.running.insert(thread, tid);
                self.unheard.remove(&tid);
            }
            Event::ThreadEnded { held, .. } => {
                self.departed.extend(self.running.remove(&thread).filter(|_| !held.is_empty()));
            }
            _ => {}
        }
        self.locks.iter_mut().for_each(|locks| locks.event(process, thread, event));
        let asides = self.asides();
        if let Some(recorder) = &mut self.recorder {
            recorder.event(process, thread, event, asides.unwrap_or_default());
        }
    }

    fn caught_up(&mut self, process: &Process) {
        self.locks.iter_mut().for_each(|locks| locks.caught_up(process));
        let asides = self.asides();
        if let Some(recorder) = &mut self.recorder {
            recorder.caught_up(process, asides);
        }
        self.post_lookout(process);
        self.look(process, Lookout::glance);
    }

    fn ended(mut self: Box<Self>, process: &Process, totals: Totals) {
        if process.was_running {
            self.look(process, Lookout::last_look);
        }
        self.locks.iter_mut().for_each(|locks| locks.ended(process));
        let asides = self.asides();
        if let Some(recorder) = &mut self.recorder {
            recorder.ended(process, totals, asides.unwrap_or_default());
        }
        let mut tally = lock(&self.tally);
        tally.processes += 1;
        tally.has_attached |= process.was_running;
        tally.threads += (self.threads + self.unheard.len() as u64).max(1);
        tally.acquisitions = tally.acquisitions.saturating_add(totals.acquisitions);
        tally.lost = tally.lost.saturating_add(totals.lost);
    }
}
