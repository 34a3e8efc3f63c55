//! Judges the properties of a spec on a run: batches of events in, violations for the reporter out.

mod cast;
mod feed;
mod origin;
mod roster;
#[cfg(test)]
mod tests;
mod transcript;

use std::collections::BTreeSet;
use std::sync::Arc;

use agent::{Batch, CodeAddress, Elapsed, Entry, Happening, ProcessKey, StackId, Stacks, Tid};
use language::spec::{EventId, Spec};
use monitor_core::{BlindSpot, Monitor, Record, Verdict};

use crate::report::{LiveViolation, Place, Reporter};
use cast::Cast;
pub use feed::highest_stack;
use feed::time_of;
pub use roster::{Roster, SharedProfile};
use transcript::Transcript;

/// The monitor's repeats are collected at this many first violations, which keeps its memory and the reporter's flat.
const MOST_COUNTED: usize = 1 << 16;

pub struct Judge {
    spec: Arc<Spec>,
    monitor: Monitor,
    cast: Cast,
    reporter: Arc<Reporter>,
    /// Only for `--events`.
    transcript: Option<Transcript>,
    has_times: bool,
    is_live: bool,
    /// How many events there have been, without `startup` and `shutdown`.
    events: u64,
    unseen: BTreeSet<EventId>,
    /// How many violations the monitor is counting repeats of.
    counted: usize,
    /// By number, only if a property spans processes: its last violations come when the run's stacks have gone.
    kept_stacks: Option<Vec<Vec<CodeAddress>>>,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether the times of events mean anything.
    pub has_times: bool,
    pub prints_events: bool,
    /// Whether the processes are there to be looked at.
    pub is_live: bool,
}

/// How the properties fared.
pub struct Judged {
    pub events: u64,
    /// `None` for a property that missed a part of the run.
    pub verdicts: Vec<Option<Verdict>>,
}

impl Judge {
    pub fn new(
        spec: &Arc<Spec>,
        mut monitor: Monitor,
        roster: &Arc<Roster>,
        reporter: &Arc<Reporter>,
        Options { has_times, prints_events, is_live }: Options,
    ) -> Self {
        monitor.fold_repeats(origin::STACK_MASK);
        Self {
            spec: Arc::clone(spec),
            monitor,
            cast: Cast::new(Arc::clone(roster)),
            reporter: Arc::clone(reporter),
            transcript: prints_events.then(|| Transcript::new(spec, reporter)),
            has_times,
            is_live,
            events: 0,
            unseen: BTreeSet::new(),
            counted: 0,
            kept_stacks: spec.properties.iter().any(|property| property.across_processes).then(Vec::new),
        }
    }

    /// Returns the processes that ended in the batch only because the run did.
    pub fn judge(&mut self, batch: &Batch, stacks: &Stacks) -> Vec<ProcessKey> {
        self.keep_stacks(batch, stacks);
        let (mut rest, mut outliving) = (&batch.entries[..], Vec::new());
        while !rest.is_empty() {
            let (events, others) = rest.split_at(self.feed(rest, batch));
            if let Some(transcript) = &mut self.transcript {
                transcript.events(events, batch, &self.cast);
            }
            // What follows may take away a process or a thread that they name.
            self.report(Some(stacks));
            let Some((entry, later)) = others.split_first() else { break };
            if let Happening::Ended(key) = entry.what
                && self.is_live
                && self.cast.outlives_the_run(key)
            {
                // It goes on unwatched, and may yet do what it owes.
                self.allow_for(BlindSpot::Gap { process: Some(key.0.into()) });
                outliving.push(key);
            }
            self.follow(entry, stacks);
            rest = later;
        }
        self.report(Some(stacks));
        self.transcript.iter_mut().for_each(Transcript::flush);
        outliving
    }

    fn follow(&mut self, entry: &Entry, stacks: &Stacks) {
        match entry.what {
            Happening::Event { .. } => {}
            Happening::Started(key, ref program) => {
                self.cast.started(key, program);
                self.lifecycle(EventId::STARTUP, key, entry.time);
                self.update_expectations(key);
            }
            Happening::Ended(key) => {
                self.update_expectations(key);
                self.lifecycle(EventId::SHUTDOWN, key, entry.time);
                self.report(Some(stacks));
                self.cast.ended(key);
            }
            Happening::Thread(key, ref thread) => self.cast.named(key, thread),
            Happening::ThreadEnded(key, tid) => self.cast.thread_ended(key, tid),
            Happening::Gap(key) => self.allow_for(BlindSpot::Gap { process: Some(key.0.into()) }),
            Happening::Tick if self.monitor.has_deadlines() => {
                self.cast.running().into_iter().for_each(|key| self.update_expectations(key));
                self.monitor.pass_time(time_of(entry.time));
            }
            Happening::Tick => {}
        }
    }

    fn lifecycle(&mut self, event: EventId, key: ProcessKey, time: Elapsed) {
        let Some(program) = self.cast.program(key) else { return };
        self.transcript.iter_mut().for_each(|transcript| transcript.lifecycle(event, program, time));
        let (time, process) = (self.has_times.then_some(time_of(time)), Some(key.0.into()));
        if self
            .monitor
            .feed(&Record { event: Some(event), time, process, origin: Some(0), ..Record::default() })
            .is_err()
        {
            self.allow_for(BlindSpot::Gap { process });
        }
    }

    fn update_expectations(&mut self, key: ProcessKey) {
        if let Some(events) = self.cast.newly_absent(key, &self.spec) {
            self.allow_for(BlindSpot::Absent { process: Some(key.0.into()), events });
        }
    }

    /// Some of these events will go unseen.
    pub fn lose_sight_of(&mut self, events: &[EventId]) {
        let new: Vec<_> = events.iter().copied().filter(|&event| self.unseen.insert(event)).collect();
        if !new.is_empty() {
            self.allow_for(BlindSpot::Unseen(new));
        }
    }

    #[cold]
    fn allow_for(&mut self, spot: BlindSpot) {
        if let Some(transcript) = self.transcript.as_mut().filter(|_| !self.spec.properties.is_empty()) {
            transcript.blind_spot(&spot, &self.cast);
        }
        self.monitor.allow_for(&spot);
    }

    fn keep_stacks(&mut self, batch: &Batch, stacks: &Stacks) {
        let Some(kept) = &mut self.kept_stacks else { return };
        kept.extend((kept.len() as u32..=highest_stack(batch).0).map(|id| stacks.get(StackId(id))));
    }

    fn report(&mut self, stacks: Option<&Stacks>) {
        for violation in self.monitor.violations() {
            self.transcript.iter_mut().for_each(Transcript::flush);
            let place = |witnessed: &monitor_core::Witnessed| {
                let id = origin::stack(witnessed.origin);
                let kept = || self.kept_stacks.as_ref()?.get(id.0 as usize).cloned();
                let stack = stacks.map(|stacks| stacks.get(id)).or_else(kept).unwrap_or_default();
                Place { stack, thread: witnessed.thread.and_then(|tid| self.cast.thread(Tid(tid as i32))) }
            };
            let places = violation.witness.iter().map(place).collect();
            let program = violation.process.and_then(|key| self.cast.program(ProcessKey(key as u32))).cloned();
            self.reporter.violation(LiveViolation { spec: Arc::clone(&self.spec), violation, program, places });
            self.counted += 1;
        }
        if self.counted >= MOST_COUNTED {
            self.counted = 0;
            self.reporter.repeats(self.monitor.take_repeats());
        }
    }

    pub fn finish(&mut self, is_prefix: bool) -> Judged {
        for key in self.cast.running() {
            let gap = BlindSpot::Gap { process: Some(key.0.into()) };
            if is_prefix { self.update_expectations(key) } else { self.allow_for(gap) }
        }
        if !is_prefix {
            self.monitor.finish();
        }
        self.report(None);
        self.transcript.iter_mut().for_each(Transcript::flush);
        self.reporter.repeats(self.monitor.take_repeats());
        Judged { events: self.events, verdicts: self.monitor.sure_verdicts() }
    }
}
