//! Judges the locking of a run: events from the agent in, findings for the reporter out.

mod code;
mod process;
#[cfg(test)]
mod tests;
mod threads;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use agent::{Notice, Observer, Process, ProcessObserver};
use language::spec::Spec;
use probes::Plan;

use crate::coverage::Coverage;
use crate::mutex::lock;
use crate::report::{Caveat, Outcome, Reporter, Summary};
use process::ProcessLocks;

const PROPERTIES: [&str; 5] = ["lock_order", "lock_order_latent", "unlock_unowned", "destroy_locked", "exit_locked"];

/// Checks the locks of every process of a run.
pub struct LockObserver {
    run: Arc<Run>,
    coverage: Mutex<Coverage>,
}

/// What the processes of a run share.
struct Run {
    reporter: Reporter,
    /// The name of each `lock` block.
    kinds: Vec<Arc<str>>,
    /// How many events have been seen. A process adds its own in batches.
    events: AtomicU64,
    /// The sums of the processes that have ended.
    summary: Mutex<Summary>,
}

impl LockObserver {
    pub fn new(spec: &Spec, plan: &Plan, reporter: Reporter) -> Self {
        let kinds = spec.locks.iter().map(|lock| lock.name.as_str().into()).collect();
        let summary = Summary { properties: PROPERTIES.map(String::from).into(), ..Summary::default() };
        let run = Run { reporter, kinds, events: AtomicU64::new(0), summary: Mutex::new(summary) };
        Self { run: Arc::new(run), coverage: Mutex::new(Coverage::new(spec, plan)) }
    }

    /// Ends the report, once every process has ended.
    pub fn finish(&self) -> Outcome {
        let (coverage, mut summary, reporter) = (lock(&self.coverage), lock(&self.run.summary), &self.run.reporter);
        summary.watched = coverage.watched();
        coverage.last_caveats().into_iter().for_each(|caveat| reporter.caveat(caveat));
        if summary.lost > 0 {
            let message = "some events could not be delivered, so a violation may have been missed".into();
            reporter.caveat(Caveat { message, help: None });
        }
        reporter.finish(&summary)
    }
}

impl Observer for LockObserver {
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver> {
        Box::new(ProcessLocks::new(Arc::clone(&self.run), process))
    }

    fn events(&self, _: &agent::Batch, _: &agent::Stacks) {}

    fn notice(&self, notice: Notice) {
        let caveat = lock(&self.coverage).notice(notice);
        caveat.into_iter().for_each(|caveat| self.run.reporter.caveat(caveat));
    }
}
