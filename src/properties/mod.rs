//! Judges the properties of a spec on a run: batches of events in, violations for the reporter out.

mod cast;
mod feed;
mod held;
mod limited;
mod origin;
#[cfg(test)]
mod tests;
mod transcript;

use std::collections::BTreeSet;
use std::sync::Arc;

use agent::{Batch, Elapsed, Entry, Happening, ProcessKey, Stacks, Tid};
use language::reaction::Reaction;
use language::spec::{EventId, Spec};
use monitor_core::{Answer, BlindSpot, Kind, Monitor, Record, Verdict};

use crate::memory::{self, MonitorKeeper};
use crate::races::Races;
use crate::reactions::{self, Culprit, Reactor, Source};
use crate::report::{Deed, Estimated, Fate, LiveViolation, Place, Reporter, answer_line};
pub use cast::Cast;
pub use feed::arguments;
use feed::time_of;
pub use held::Refusals;
pub use origin::STACK_MASK;
use transcript::Transcript;

/// The monitor's repeats are collected at this many first violations, which keeps its memory and the reporter's flat.
const MOST_COUNTED: usize = 1 << 16;
const ANSWERS_AT_ONCE: usize = 1 << 10;

pub struct Judge {
    spec: Arc<Spec>,
    monitor: Monitor,
    races: Option<Races>,
    cast: Cast,
    reporter: Arc<Reporter>,
    reactor: Reactor,
    /// Only for `--events`.
    transcript: Option<Transcript>,
    has_times: bool,
    /// Whether some process was running before the run.
    has_attached: bool,
    /// How many events there have been, without `startup` and `shutdown`.
    events: u64,
    /// How many of those two there have been.
    lifecycles: u64,
    unseen: BTreeSet<EventId>,
    /// How many violations the monitor is counting repeats of.
    counted: usize,
    /// By property, the violations that the monitor has not folded.
    unfolded: Vec<u64>,
    stacks: Stacks,
    refusals: Refusals,
    /// Only for `--max-memory`.
    keeper: Option<MonitorKeeper>,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether the times of events mean anything.
    pub has_times: bool,
    pub prints_events: bool,
    pub source: Source,
}

/// How the properties fared.
pub struct Judged {
    pub events: u64,
    /// `None` for a property that missed a part of the run.
    pub verdicts: Vec<Option<Verdict>>,
    /// By property, whether it needs the start of a process, and the run lacks one.
    pub needs_start: Vec<bool>,
    /// By property, if there is a model.
    pub estimates: Vec<Estimated>,
}

impl Judge {
    pub fn new(
        spec: &Arc<Spec>,
        mut monitor: Monitor,
        reporter: &Arc<Reporter>,
        Options { has_times, prints_events, source }: Options,
    ) -> Self {
        monitor.fold_repeats(origin::STACK_MASK);
        if prints_events {
            monitor.keep_derived();
        }
        let own_reporter = Arc::clone(reporter);
        let tell = move |deed: Deed| {
            let is_urgent = deed.fate == Fate::Stopped;
            own_reporter.deed(deed);
            is_urgent.then(|| own_reporter.catch_up());
        };
        Self {
            spec: Arc::clone(spec),
            keeper: MonitorKeeper::new(&mut monitor),
            monitor,
            races: Races::new(spec),
            cast: Cast::default(),
            reporter: Arc::clone(reporter),
            reactor: Reactor::new(Arc::clone(spec), source, Arc::new(tell)),
            transcript: prints_events.then(|| Transcript::new(spec, reporter)),
            has_times,
            has_attached: false,
            events: 0,
            lifecycles: 0,
            unseen: BTreeSet::new(),
            counted: 0,
            unfolded: vec![0; spec.properties.len()],
            stacks: Stacks::default(),
            refusals: Refusals::default(),
        }
    }

    pub fn judge(&mut self, batch: &Batch, stacks: &Stacks) {
        self.stacks = stacks.clone();
        let mut rest = &batch.entries[..];
        while let Some(first) = rest.first() {
            if matches!(first.what, Happening::Event { .. } | Happening::Holding { .. }) {
                self.update_expectations();
            }
            let others = if self.keeper.is_some() {
                self.take_events_in_steps(rest, batch)
            } else {
                self.take_events(rest, batch)
            };
            // What follows may take away a process or a thread that they name.
            self.report();
            let Some((entry, later)) = others.split_first() else { break };
            rest = later;
            if let Happening::Held { process, entries, ref thread } = entry.what {
                let group = rest.split_off(..entries as usize).unwrap_or_default();
                self.held(process, group, thread.as_ref(), batch);
            }
            self.follow(entry);
        }
        self.report();
        self.keep_within_limit(batch.entries.len());
        self.transcript.iter_mut().for_each(Transcript::flush);
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    /// By property, its violations so far with their repeats.
    pub fn occurrences(&self) -> impl Iterator<Item = u64> {
        self.unfolded.iter().enumerate().map(|(property, unfolded)| unfolded + self.monitor.folded(property))
    }

    /// Takes the events that some entries start with, and returns the rest.
    fn take_events<'e>(&mut self, entries: &'e [Entry], batch: &Batch) -> &'e [Entry] {
        let before = self.events;
        let (events, others) = entries.split_at(self.feed(entries, batch));
        self.seek_races(&entries[..entries.len().min(events.len() + 1)], before, batch);
        if let Some(transcript) = &mut self.transcript {
            transcript.events((events, before), self.monitor.derived(), batch, &self.cast);
        }
        others
    }

    fn follow(&mut self, entry: &Entry) {
        match entry.what {
            Happening::Held { .. } => {}
            Happening::Reachable(key, ref handle) => self.cast.reachable(key, handle),
            Happening::Event { .. } | Happening::Holding { .. } | Happening::Threading(..) | Happening::Layout(..) => {}
            Happening::Started(key, ref program) => {
                self.update_expectations();
                self.cast.started(key, program, &self.spec);
                if program.was_running {
                    if !std::mem::replace(&mut self.has_attached, true) {
                        let remarks = reactions::late_remarks(&self.spec, &mut self.monitor);
                        remarks.into_iter().for_each(|remark| self.reporter.remark(remark));
                    }
                    self.allow_for(BlindSpot::UnknownPast { process: Some(key.0.into()) });
                } else {
                    self.lifecycle(EventId::STARTUP, key, entry.time);
                }
            }
            Happening::Sites(key, ref events) => self.cast.has_sites(key, events),
            Happening::Ended(key) => {
                self.update_expectations();
                self.lifecycle(EventId::SHUTDOWN, key, entry.time);
                self.report();
                self.answer(Monitor::answers);
                self.cast.ended(key);
            }
            Happening::Thread(key, ref thread) => self.cast.named(key, thread),
            Happening::ThreadEnded(key, tid) => self.cast.thread_ended(key, tid),
            Happening::Gap(key) => self.allow_for(BlindSpot::UnknownPast { process: Some(key.0.into()) }),
            Happening::Dropped(key, events) => {
                let process = Some(key.0.into());
                self.transcribe(&BlindSpot::UnknownPast { process }, Some(events));
                self.monitor.allow_for_missing(process, events);
            }
            Happening::Lost(key) => self.allow_for(BlindSpot::Gap { process: Some(key.0.into()) }),
            Happening::Tick if self.monitor.has_deadlines() => {
                self.update_expectations();
                self.monitor.pass_time(time_of(entry.time));
            }
            Happening::Tick => {}
        }
    }

    fn lifecycle(&mut self, event: EventId, key: ProcessKey, time: Elapsed) {
        let Some(program) = self.cast.program(key) else { return };
        self.lifecycles += 1;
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

    /// It is put off until the monitor is about to judge, by when a new program has mostly loaded its libraries.
    fn update_expectations(&mut self) {
        while let Some((key, events)) = self.cast.newly_absent() {
            self.allow_for(BlindSpot::Absent { process: Some(key.0.into()), events });
        }
    }

    /// Some of these events will go unseen.
    pub fn lose_sight_of(&mut self, events: &[EventId]) {
        self.races.iter_mut().for_each(|races| races.lose_sight_of(events));
        let new: Vec<_> = events.iter().copied().filter(|&event| self.unseen.insert(event)).collect();
        if !new.is_empty() {
            self.allow_for(BlindSpot::Unseen(new));
        }
    }

    #[cold]
    fn allow_for(&mut self, spot: BlindSpot) {
        self.transcribe(&spot, None);
        self.monitor.allow_for(&spot);
    }

    fn transcribe(&mut self, spot: &BlindSpot, missing: Option<u64>) {
        // Without its start, the events of an attached process would mislead any spec that they are checked against.
        let is_needed = self.has_attached || self.spec.consumers().next().is_some();
        if let Some(transcript) = self.transcript.as_mut().filter(|_| is_needed) {
            transcript.blind_spot(spot, missing, &self.cast);
        }
    }

    fn report(&mut self) {
        self.report_at(None);
    }

    /// A thread that is `held` at the last event goes on at once, unless something is to be done to its process.
    fn report_at(&mut self, held: Option<(ProcessKey, Culprit)>) {
        let (findings, (own_key, culprit)) = (self.monitor.findings(), held.unzip());
        let is_touched = findings.iter().flat_map(|found| &found.reactions).any(Reaction::touches_process);
        let culprit = culprit.filter(|culprit| is_touched && culprit.thread.keep());
        if let Some(races) = self.races.as_mut().filter(|races| races.has_news()) {
            self.transcript.iter_mut().for_each(Transcript::flush);
            races.report(&self.reporter, &self.cast, &self.stacks);
        }
        for violation in findings {
            self.unfolded[violation.property] += u64::from(violation.kind != Kind::Matched);
            self.transcript.iter_mut().for_each(Transcript::flush);
            let place = |witnessed: &monitor_core::Witnessed| {
                let stack = self.stacks.get(origin::stack(witnessed.origin));
                Place { stack, thread: witnessed.thread.and_then(|tid| self.cast.thread(Tid(tid as i32))) }
            };
            let places = violation.witness.iter().map(place).collect();
            let key = violation.process.map(|key| ProcessKey(key as u32));
            let program = key.and_then(|key| self.cast.program(key)).cloned();
            let pid = key.or(own_key).and_then(|key| self.cast.program(key)).map(|program| program.pid.0);
            self.reactor.prepare(&violation, pid, key.or(own_key).and_then(|key| self.cast.handle(key)));
            let invocations = match &program {
                Some(program) => vec![program.invocation.clone()],
                None => {
                    let threads = violation.witness.iter().rev().filter_map(|witnessed| witnessed.thread);
                    threads.filter_map(|tid| self.cast.invocation(Tid(tid as i32))).cloned().collect()
                }
            };
            self.reporter.violation(LiveViolation {
                spec: Arc::clone(&self.spec),
                violation,
                program,
                invocations,
                places,
            });
            self.counted += 1;
        }
        self.reactor.dispatch(culprit);
        if self.counted >= MOST_COUNTED {
            self.counted = 0;
            self.reporter.repeats(self.monitor.take_repeats());
        }
    }

    fn answer(&mut self, ask: fn(&mut Monitor) -> Vec<Answer>) {
        for some in ask(&mut self.monitor).chunks(ANSWERS_AT_ONCE) {
            self.transcript.iter_mut().for_each(Transcript::flush);
            let line = |answer: &Answer| {
                let program = answer.process.and_then(|key| self.cast.program(ProcessKey(key as u32)));
                answer_line(answer, program.map(|program| program.pid.0.into()), &self.spec, self.reporter.format())
            };
            self.reporter.lines(some.iter().map(line).collect());
        }
    }

    pub fn finish(&mut self, is_prefix: bool) -> Judged {
        self.update_expectations();
        if !is_prefix {
            for key in self.cast.running() {
                self.allow_for(BlindSpot::Gap { process: Some(key.0.into()) });
            }
            self.monitor.finish();
        }
        self.report();
        MonitorKeeper::account(&mut self.monitor);
        memory::tell(|caveat| self.reporter.caveat(caveat));
        self.reactor.finish();
        self.transcript.iter_mut().for_each(Transcript::finish);
        self.answer(Monitor::answers);
        self.answer(Monitor::interim_answers);
        self.reporter.repeats(self.monitor.take_repeats());
        let is_of_races = |property: usize| self.spec.properties[property].is_of_races();
        let needs_start =
            |property| self.has_attached && !is_of_races(property) && !self.monitor.can_judge_late(property);
        let needs_start = (0..self.spec.properties.len()).map(needs_start).collect();
        let mut verdicts = self.monitor.sure_verdicts();
        if let Some(races) = &mut self.races {
            races.finish(&self.reporter, is_prefix);
            // A violation that was reported overrides it.
            let clean = if is_prefix { Verdict::PresumablyTrue } else { Verdict::True };
            for (property, verdict) in verdicts.iter_mut().enumerate().filter(|&(property, _)| is_of_races(property)) {
                *verdict = races.has_seen_all(property).then_some(clean);
            }
        }
        Judged { events: self.events, verdicts, needs_start, estimates: self.monitor.estimates() }
    }
}
