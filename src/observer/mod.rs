//! Hears a whole run, and hands each part to the lock analysis or the properties.

mod hangs;
mod process;
mod shedding;
mod verdicts;

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent::{Batch, Choice, Happening, Notice, Observer, Process, ProcessObserver, Stacks};
use language::spec::{EventId, Spec};
use monitor_core::Monitor;
use probes::{Obstacle, Plan, Subject};

use crate::budget::Dropped;
use crate::coverage::{Coverage, News, Unmatched};
use crate::locks::Locks;
use crate::memory;
use crate::mutex::lock;
use crate::only_exe::Chosen;
use crate::properties::{Judge, Options};
use crate::reactions::Source;
use crate::recording::Recorder;
use crate::report::{Caveat, Outcome, Reporter, Summary, fingerprint};
use crate::telemetry::Telemetry;
use hangs::Hangs;
pub use hangs::{OnDeadlock, write_core};
use process::Tally;
pub use process::Watch;

/// How a run is observed.
#[derive(Default)]
pub struct Setup {
    /// What has matched no code so far.
    pub unmatched: Option<Unmatched>,
    /// Those of the plan's targets.
    pub subjects: Vec<Subject>,
    pub judging: Options,
    pub recorder: Option<Arc<Recorder>>,
    /// The file names of the bundled specs that are dropped in silence if they do not apply.
    pub optional_specs: BTreeSet<String>,
    /// As [`Plan::profiled`].
    pub profiled: Option<Duration>,
    pub on_deadlock: OnDeadlock,
    pub telemetry: Option<Arc<Telemetry>>,
    /// The programs to watch, if not all.
    pub chosen: Option<Chosen>,
}

/// Judges a run.
pub struct RunObserver {
    spec: Arc<Spec>,
    reporter: Arc<Reporter>,
    locks: Option<Arc<Locks>>,
    hangs: Arc<Hangs>,
    /// `None` if the spec has only blocks. It is locked before `coverage`.
    judge: Option<Mutex<Judge>>,
    coverage: Mutex<Coverage>,
    unmatched: Mutex<Option<Unmatched>>,
    subjects: Vec<Subject>,
    is_trapping: AtomicBool,
    recorder: Option<Arc<Recorder>>,
    tally: Arc<Mutex<Tally>>,
    /// Until it has been heard. That starts threads, so it waits for the first process.
    profiled: Mutex<Option<Duration>>,
    optional_specs: BTreeSet<String>,
    telemetry: Option<Arc<Telemetry>>,
    chosen: Option<Chosen>,
    /// The fingerprints of the remarks on programs that are passed over.
    told: Mutex<BTreeSet<u64>>,
    shed: Mutex<Vec<Dropped>>,
}

impl Setup {
    pub fn of(spec: &Spec, plan: &Plan, prints_events: bool) -> Self {
        let judging = Options { has_times: plan.has_times(), prints_events, source: Source::Program };
        let subjects = plan.targets().iter().map(|target| target.subject).collect();
        Self {
            unmatched: Some(Unmatched::new(spec, plan)),
            subjects,
            judging,
            profiled: plan.profiled(),
            ..Self::default()
        }
    }
}

impl RunObserver {
    pub fn new(spec: &Spec, setup: Setup, monitor: Monitor, reporter: Reporter) -> Self {
        let Setup { unmatched, subjects, judging, recorder, optional_specs, profiled, on_deadlock, telemetry, chosen } =
            setup;
        let (spec, reporter) = (Arc::new(spec.clone()), Arc::new(reporter));
        let has_events = spec.events.iter().any(|event| event.origin.is_some());
        let judge = (has_events || judging.prints_events || !spec.properties.is_empty())
            .then(|| Mutex::new(Judge::new(&spec, monitor, &reporter, judging)));
        let (locks, unmatched) = (Locks::new(&spec, &reporter), Mutex::new(unmatched));
        Self {
            hangs: Arc::new(Hangs::new(&spec, on_deadlock, &reporter)),
            spec,
            reporter,
            locks,
            judge,
            coverage: Mutex::default(),
            unmatched,
            subjects,
            is_trapping: false.into(),
            recorder,
            tally: Arc::default(),
            profiled: Mutex::new(profiled),
            optional_specs,
            telemetry,
            chosen,
            told: Mutex::default(),
            shed: Mutex::default(),
        }
    }

    pub fn reporter(&self) -> &Reporter {
        &self.reporter
    }

    pub fn hear(&self, news: News) {
        // This keeps it in the same order with the batches in a recording.
        let mut judge = self.judge.as_ref().map(lock);
        self.recorder.iter().for_each(|recorder| recorder.news(&news));
        if let (News::Unprobed(_, events), Some(judge)) = (&news, &mut judge) {
            judge.lose_sight_of(events);
        }
        if let News::Shed(shed) = &news {
            self.telemetry.iter().for_each(|telemetry| _ = telemetry.metrics.overhead_sheddings.inc());
            self.shed(shed, judge.as_deref_mut());
        }
        lock(&self.coverage).hear(news, &self.reporter);
    }

    /// Some of these events will go unseen.
    pub fn lose_sight_of(&self, events: &[EventId]) {
        self.judge.iter().for_each(|judge| lock(judge).lose_sight_of(events));
    }

    /// As [`Judge::refusals`].
    pub fn refusals(&self) -> u64 {
        self.judge.as_ref().map_or(0, |judge| lock(judge).refusals())
    }

    /// Ends the report, once every process has ended.
    pub fn finish(&self) -> Outcome {
        self.chosen.iter().flat_map(Chosen::caveats).for_each(|caveat| self.hear(News::Caveat(caveat)));
        let unmatched = lock(&self.unmatched).take().filter(|_| self.chosen.as_ref().is_none_or(Chosen::has_matched));
        unmatched.iter().flat_map(Unmatched::caveats).for_each(|caveat| self.hear(News::Caveat(caveat)));
        self.conclude(false)
    }

    /// Ends the report of a run whose end is not known, so what is pending does not fail.
    pub fn finish_prefix(&self, why: Caveat) -> Outcome {
        self.hear(News::LockCaveat(why));
        self.conclude(true)
    }

    /// Ends the report with no summary.
    pub fn abandon(&self) {
        self.reporter.abandon();
    }

    fn conclude(&self, is_prefix: bool) -> Outcome {
        let judged = self.judge.as_ref().map(|judge| lock(judge).finish(is_prefix));
        let (mut coverage, tally) = (lock(&self.coverage), lock(&self.tally).clone());
        coverage.finish(&self.spec, &self.reporter);
        if tally.totals.lost > 0 {
            let message = "some events could not be delivered, so a violation may have been missed".into();
            coverage.hear(News::Caveat(Caveat { message, help: None }), &self.reporter);
        }
        memory::last_look(|caveat| self.reporter.caveat(caveat));
        self.reporter.finish(&Summary {
            locks: self.locks.as_ref().map(|locks| locks.summary(&tally.totals, self.hangs.unwatched_waits())),
            events: judged.map(|judged| verdicts::summary(&self.spec, judged, &coverage, &self.optional_specs)),
            is_prefix,
            has_attached: tally.has_attached,
            lost: tally.totals.lost,
            processes: tally.processes,
            threads: tally.threads,
            watched: coverage.watched(),
            gap: coverage.first_gap(),
            shed: lock(&self.shed).clone(),
        })
    }
}

impl Observer for RunObserver {
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver> {
        lock(&self.profiled).take().into_iter().for_each(|least| self.hear(News::Profiled(least)));
        self.telemetry.iter().for_each(|telemetry| telemetry.start(&self.reporter));
        Box::new(Watch::new(self, process).live(process))
    }

    fn events(&self, batch: &Batch, stacks: &Stacks) {
        let mut judge = self.judge.as_ref().map(lock);
        // A process waits while a module is probed, so by its next event all is known of that module.
        if batch.entries.iter().any(|entry| matches!(entry.what, Happening::Event { .. } | Happening::Ended(_))) {
            lock(&self.coverage).catch_up(&self.spec, &self.reporter);
        }
        judge.iter_mut().for_each(|judge| judge.judge(batch, stacks));
        if let (Some(telemetry), Some(judge)) = (&self.telemetry, &judge) {
            telemetry.metrics.judged(judge.events(), judge.occurrences());
        }
        self.recorder.iter().for_each(|recorder| recorder.batch(batch, stacks));
    }

    fn follows_progress(&self) -> bool {
        self.telemetry.is_some()
    }

    fn progress(&self, more: agent::Progress) {
        if let Some(telemetry) = &self.telemetry {
            // A control group may have no process yet.
            telemetry.start(&self.reporter);
            telemetry.metrics.probes_counted(more);
        }
    }

    fn choice(&self) -> Option<&dyn Choice> {
        self.chosen.as_ref().map(|chosen| chosen as _)
    }

    fn notice(&self, notice: Notice) {
        if let Some(unmatched) = &mut *lock(&self.unmatched) {
            match &notice {
                Notice::Probed { module, functions, .. } => {
                    unmatched.searched(Arc::clone(module), functions.iter().map(|&(target, _)| target));
                }
                Notice::Unprobed { reason: Obstacle::Unwritten, events, .. } => unmatched.unwritten(events),
                Notice::Unwatched { program, .. } => unmatched.unwatched(program),
                _ => {}
            }
        }
        News::of_lost_declarations(&notice).into_iter().for_each(|news| self.hear(news));
        if matches!(notice, Notice::Trapping { .. }) && self.is_trapping.swap(true, Relaxed) {
            return;
        }
        let is_told_once = matches!(notice, Notice::Unfollowed { .. } | Notice::CompilerPassedOver);
        let news = News::of(notice, &self.subjects, &lock(&self.coverage));
        let is_new = |news: &News| !matches!(news, News::Remark(it) if is_told_once && !lock(&self.told).insert(fingerprint(it)));
        news.into_iter().filter(is_new).for_each(|news| self.hear(news));
    }
}
