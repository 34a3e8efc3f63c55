//! Finds threads that wait for each other in a circle, or for one that is gone. It costs the probes nothing.
//!
//! A round takes a [`sighting`] of each thread, a few threads at a time, from `/proc` and from the [`holds`] that the
//! probes keep. Those make a [`survey`], which the [`detector`] puts into a [`wait_graph`] with those of other processes. The
//! [`circles`] that this suggests then get a [`proof`].

mod circles;
mod core_file;
mod deadlock;
mod detector;
mod files;
mod handle;
mod holds;
mod knots;
mod pending;
mod proof;
mod sighting;
mod stack;
mod stopping;
mod survey;
#[cfg(test)]
mod tests;
mod unwatched;
mod wait;
mod wait_graph;

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use abi::call::{Layout, Operation};
pub use deadlock::{Awaited, Blocker, Deadlock, Taking, Waiter};
pub use detector::DeadlockDetector;
use foldhash::HashMap;
pub use handle::ProcessHandle;
pub use holds::{Hold, Holdings, Inspector, MOST_HOLDS};
use sighting::Sighting;
use survey::{Survey, View};
use unwatched::UnwatchedWaits;

use crate::procfs::{self, SystemCall};
use crate::{Event, Pid, Process, Tid};

/// The program's events wait while threads are asked, so one glance asks no more than this.
const THREADS_AT_ONCE: usize = 128;
/// For each thread of every process that has a lookout. Asking one takes some microseconds.
const REST_FOR_THREAD: Duration = Duration::from_millis(2);
/// The rest before a look that may confirm what the last one suggested.
const SHORT_REST: Duration = Duration::from_millis(100);
/// Attaching or leaving may have woken a thread, which needs a processor before it can go back to its wait.
const SETTLING: [Duration; 2] = [Duration::from_millis(4), Duration::from_millis(40)];

/// What a look has found that no earlier one had.
#[derive(Default)]
pub struct Sighted {
    /// Each is told once in a run.
    pub deadlocks: Vec<Deadlock>,
    /// The functions in which threads waited on a futex of no watched lock, condition, join, semaphore or barrier.
    pub unwatched_waits: Vec<String>,
}

/// Looks for deadlocks in one process.
pub struct Lookout {
    detector: Arc<DeadlockDetector>,
    pid: Pid,
    inspector: Option<Inspector>,
    round: Option<Round>,
    next_round: Instant,
    rounds: u64,
    /// The last survey, and the places of its threads.
    last: Option<(Arc<Survey>, HashMap<Tid, usize>)>,
    is_hurried: bool,
    /// The holds of threads that have ended or that a fork did not copy, by address and kind.
    gone: HashMap<(u64, u8), Hold>,
    /// The barrier that each thread is at, by the id that its events have.
    arrived: HashMap<Tid, u64>,
    unwatched: UnwatchedWaits,
    /// How many threads it has added to the detector's count.
    counted: usize,
}

struct Round {
    view: View,
    threads: Vec<Tid>,
    asked: usize,
    has_other_ids: bool,
    survey: Survey,
}

impl Lookout {
    /// It does nothing until the `first` look is due.
    pub fn new(detector: &Arc<DeadlockDetector>, pid: Pid, first: Instant) -> Self {
        let (inspector, round, rounds, last, is_hurried, gone, arrived, unwatched, counted) = Default::default();
        let (detector, next_round) = (detector.clone(), first);
        Self {
            detector,
            pid,
            inspector,
            round,
            next_round,
            rounds,
            last,
            is_hurried,
            gone,
            arrived,
            unwatched,
            counted,
        }
    }

    /// Lets it see what the probes know. Without that it finds only what the C library's own words show.
    pub fn inspect_with(&mut self, inspector: Inspector) {
        self.inspector = Some(inspector);
    }

    /// Hears an event. `tid` gives the id that its thread's [`Event::ThreadStarted`] had.
    pub fn hear(&mut self, tid: impl FnOnce() -> Option<Tid>, event: &Event) {
        match *event {
            Event::Arrived { barrier } => self.arrived.extend(tid().map(|tid| (tid, barrier))),
            Event::Departed { .. } => _ = tid().map(|tid| self.arrived.remove(&tid)),
            Event::Gap => self.arrived.clear(),
            Event::ThreadEnded { held, .. } => {
                if let Some(tid) = tid() {
                    self.arrived.remove(&tid);
                    held.first().inspect(|_| self.detector.note_end(tid));
                }
                self.note_gone(held.iter().map(|held| {
                    let flags = if held.shared { Operation::SHARED } else { 0 };
                    let operation = Operation::new(held.lock.kind.0 as u8, Layout::Opaque, flags, 0);
                    Hold { address: held.lock.address, site: held.site, operation }
                }));
            }
            _ => {}
        }
    }

    fn note_gone(&mut self, holds: impl Iterator<Item = Hold>) {
        for hold in holds {
            if self.gone.len() >= MOST_HOLDS {
                self.gone.clear();
            }
            self.gone.insert((hold.address, hold.operation.kind()), hold);
        }
    }

    /// Does a little of the work, if any is due. An error if this user may not look.
    pub fn glance(&mut self, process: &Process) -> io::Result<Sighted> {
        let mut sighted = Sighted::default();
        if self.round.is_none() && Instant::now() >= self.next_round {
            self.begin_round(process)?;
        }
        self.ask(THREADS_AT_ONCE, &mut sighted);
        Ok(sighted)
    }

    /// Does whole rounds at once.
    pub fn last_look(&mut self, process: &Process) -> io::Result<Sighted> {
        let (mut sighted, mut pauses, is_young) = (Sighted::default(), SETTLING.iter(), self.rounds < 2);
        loop {
            self.begin_round(process)?;
            let is_stirred =
                is_young && self.round.iter().flat_map(|it| &it.threads).any(|&it| procfs::is_runnable(it));
            self.is_hurried = false;
            self.ask(usize::MAX, &mut sighted);
            match pauses.next().filter(|_| self.is_hurried || is_stirred && sighted.deadlocks.is_empty()) {
                Some(&pause) => std::thread::sleep(pause),
                None => return Ok(sighted),
            }
        }
    }

    fn begin_round(&mut self, process: &Process) -> io::Result<()> {
        (self.round, self.next_round) = (None, Instant::now() + self.detector.rest);
        let identity = self.last.as_ref().map_or_else(|| survey::identity(self.pid), |(last, _)| last.identity.clone());
        let view = match View::open(process, self.inspector.as_ref()) {
            // One that was open to this user before has changed its own, or is ending.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && self.rounds == 0 => return Err(error),
            Err(_) => return Ok(()),
            Ok(view) => view,
        };
        if self.rounds == 0 {
            self.note_gone(view.left_behind().into_iter());
        }
        let threads = survey::living_threads(self.pid);
        self.detector.threads.fetch_add(threads.len(), Relaxed);
        self.detector.threads.fetch_sub(std::mem::replace(&mut self.counted, threads.len()), Relaxed);
        let has_other_ids = threads.first().is_some_and(|&tid| procfs::has_other_ids(tid));
        let (living, sightings, gone, ended_owners) = Default::default();
        let (process, inspector) = (process.clone(), self.inspector.clone());
        let survey =
            Survey { process, inspector, identity, living, threads: sightings, gone, ended_owners, outlook: None };
        self.round = Some(Round { view, threads, asked: 0, has_other_ids, survey });
        Ok(())
    }

    fn ask(&mut self, most: usize, sighted: &mut Sighted) {
        let Some(Round { view, threads, asked, has_other_ids, survey }) = &mut self.round else { return };
        for &tid in threads[*asked..].iter().take(most) {
            *asked += 1;
            let Some(own_id) = (if *has_other_ids { procfs::own_id(tid) } else { Some(tid) }) else { continue };
            let call = SystemCall::of(tid);
            let mut thread = view.sight([tid, own_id], *asked as u32, call);
            let earlier = self.last.as_ref().and_then(|(last, places)| Some(&last.threads[*places.get(&tid)?]));
            thread.interpret(earlier, self.arrived.get(&own_id).or(self.arrived.get(&tid)).copied(), view);
            sighted.unwatched_waits.extend(call.and_then(|call| self.unwatched.sample(&thread, &call, view)));
            let wanted = thread.pending.iter().map(|&index| &thread.holdings.holds[index]);
            let gone = wanted.filter_map(|hold| self.gone.get_key_value(&(hold.address, hold.operation.kind())));
            survey.gone.extend(gone);
            let owner = thread.wait().filter(|wait| wait.is_plain_mutex && !*has_other_ids).map(|wait| wait.owner);
            survey.ended_owners.extend(owner.filter(|&owner| self.detector.has_ended(owner)));
            survey.living.insert(own_id);
            survey.threads.extend(Some(thread).filter(|it| it.is_waiting() || !it.holdings.holds.is_empty()));
        }
        if let Some(round) = self.round.take_if(|round| round.asked == round.threads.len()) {
            self.conclude(round.survey, sighted);
        }
    }

    fn conclude(&mut self, mut survey: Survey, sighted: &mut Sighted) {
        survey.look_outwards();
        let survey = Arc::new(survey);
        let (deadlocks, is_suspect) = self.detector.judge(&survey);
        sighted.deadlocks.extend(deadlocks);
        self.is_hurried = is_suspect && !self.is_hurried;
        let rest = self.detector.rest.max(REST_FOR_THREAD * self.detector.threads.load(Relaxed) as u32);
        self.next_round = Instant::now() + if self.is_hurried { rest.min(SHORT_REST) } else { rest };
        self.rounds += 1;
        let places = survey.threads.iter().map(|thread: &Sighting| thread.tid).zip(0..).collect();
        self.last = Some((survey, places));
    }
}

impl Drop for Lookout {
    fn drop(&mut self) {
        self.detector.note_end(self.pid.leader());
        if self.last.is_some() {
            self.detector.forget(self.pid);
        }
        self.detector.threads.fetch_sub(self.counted, Relaxed);
    }
}
