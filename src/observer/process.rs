//! Hears the threads, modules and locks of one process.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use agent::{Deadlock, Event, Inspector, Lookout, Process, ProcessObserver, Sighted, ThreadId, Tid, Totals, Waiter};
use foldhash::{HashMap, HashSet};

use super::RunObserver;
use super::hangs::Hangs;
use crate::locks::{Asides, Outside, ProcessLocks};
use crate::mutex::lock;
use crate::recording::ProcessRecorder;

/// Most processes that a launch starts have ended by then, and are never looked at.
const YOUTH: Duration = Duration::from_millis(250);

/// The sums of the processes that have ended.
#[derive(Clone, Default)]
pub struct Tally {
    pub processes: u64,
    pub threads: u64,
    pub totals: Totals,
    /// Whether any was running before the run.
    pub has_attached: bool,
}

pub struct Watch {
    locks: Option<ProcessLocks>,
    lookout: Option<Lookout>,
    hangs: Arc<Hangs>,
    recorder: Option<ProcessRecorder>,
    threads: u64,
    /// The ids of the threads that have started and not ended, as the process knows them.
    running: HashMap<ThreadId, Tid>,
    /// Likewise those that were found hung, and that no probe has told of.
    unheard: HashSet<Tid>,
    tally: Arc<Mutex<Tally>>,
    _counted: Option<crate::telemetry::Running>,
}

impl Watch {
    pub fn new(run: &RunObserver, process: &Process) -> Self {
        Self {
            locks: run.locks.as_ref().map(|locks| ProcessLocks::new(Arc::clone(locks), process)),
            lookout: None,
            hangs: Arc::clone(&run.hangs),
            recorder: run.recorder.as_ref().map(|recorder| recorder.process(process)),
            threads: 0,
            running: HashMap::default(),
            unheard: HashSet::default(),
            tally: Arc::clone(&run.tally),
            _counted: run.telemetry.as_ref().map(|telemetry| telemetry.metrics.process_started()),
        }
    }

    /// Has it look for deadlocks in the process itself, which a replay cannot.
    pub fn live(mut self, process: &Process) -> Self {
        let first = Instant::now() + if process.was_running { Duration::ZERO } else { YOUTH };
        let locks = self.locks.as_ref().filter(|_| !process.invocation.is_passed_over);
        self.lookout = locks.map(|_| Lookout::new(&self.hangs.detector, process.pid, first));
        self
    }

    pub fn deadlock(&mut self, process: &Process, waiters: Vec<Waiter>) {
        let running: HashSet<_> = self.running.values().collect();
        let is_unheard = |waiter: &&Waiter| !running.contains(&waiter.own_id) && !running.contains(&waiter.tid);
        let own = waiters.iter().filter(|waiter| waiter.pid == process.pid);
        self.unheard.extend(own.filter(is_unheard).map(|waiter| waiter.own_id));
        self.recorder.iter_mut().for_each(|recorder| recorder.deadlock(process, &waiters));
        if let Some(locks) = &mut self.locks {
            locks.deadlock(process, waiters);
        }
    }

    pub fn unwatched_wait(&mut self, process: &Process, function: String) {
        self.recorder.iter_mut().for_each(|recorder| recorder.unwatched_wait(process, &function));
        self.hangs.note_unwatched_wait(function);
    }

    fn look(&mut self, process: &Process, how: fn(&mut Lookout, &Process) -> io::Result<Sighted>) {
        match self.lookout.as_mut().map(|lookout| how(lookout, process)) {
            _ if self.hangs.is_blind.load(SeqCst) => self.lookout = None,
            Some(Ok(Sighted { deadlocks, unwatched_waits })) => {
                for Deadlock { waiters, processes } in deadlocks {
                    self.deadlock(process, waiters);
                    self.hangs.react(&processes);
                }
                unwatched_waits.into_iter().for_each(|function| self.unwatched_wait(process, function));
            }
            Some(Err(cause)) => {
                self.lookout = None;
                self.locks.iter().for_each(|locks| locks.cannot_look(&cause));
            }
            None => {}
        }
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
    fn inspect_with(&mut self, inspector: Inspector) {
        if let Some(lookout) = &mut self.lookout {
            lookout.inspect_with(inspector);
        }
    }

    fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        if let Some(lookout) = &mut self.lookout {
            lookout.hear(|| self.running.get(&thread).copied(), &event);
        }
        match event {
            Event::ThreadStarted { tid } => {
                self.threads += 1;
                self.running.insert(thread, tid);
                self.unheard.remove(&tid);
            }
            Event::ThreadEnded { .. } => _ = self.running.remove(&thread),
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
        self.look(process, Lookout::glance);
    }

    fn ended(mut self: Box<Self>, process: &Process, totals: Totals) {
        if process.was_running {
            self.look(process, Lookout::last_look);
        }
        self.locks.iter_mut().for_each(|locks| locks.ended(process));
        let asides = self.asides();
        if let Some(recorder) = &mut self.recorder {
            recorder.ended(process, &totals, asides.unwrap_or_default());
        }
        let mut tally = lock(&self.tally);
        // eBPF counts for the whole run, and tells that of whichever process ends next.
        tally.totals.add(&totals);
        if process.invocation.is_passed_over {
            return;
        }
        tally.processes += 1;
        tally.has_attached |= process.was_running;
        tally.threads += (self.threads + self.unheard.len() as u64).max(1);
    }
}
