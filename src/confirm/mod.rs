//! `--confirm`: reruns a program for each `lock_order` cycle, with delays that make the cycle's threads meet.
//!
//! A thread is held up as it asks for a lock of the cycle, while it has the one before. Once all have been, they can only
//! hang. The lookout has to see that for a cycle to be confirmed, so the delays themselves prove nothing.

mod rendezvous;
mod rerun;
mod target;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, Instant};

use agent::{Exit, RerunEnd};
use language::spec::Spec;
use probes::{Backend, Options, Plan};

use crate::report::{Reporter, Suspect, Trial};
use rerun::Rerun;
use target::{Fit, Target};

/// Each takes a rerun or two.
const MOST_CYCLES: usize = 16;
/// A thread may have to wait for as long as the first run took, within these bounds.
const DELAYS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(30)];

/// The run that found the cycles.
pub struct FirstRun<'a> {
    pub spec: &'a Spec,
    pub backend: Backend,
    pub command: &'a [OsString],
    pub took: Duration,
    pub exit: Exit,
}

/// Tells the reporter how each of the cycles that it has reported fares.
pub fn run(first: &FirstRun, reporter: &Reporter) {
    let mut obstacle = (first.exit == Exit::Interrupted).then(|| "the run was interrupted".to_owned());
    for (place, suspect) in reporter.suspects().into_iter().enumerate() {
        if place == MOST_CYCLES {
            obstacle.get_or_insert_with(|| format!("only the first {MOST_CYCLES} cycles are tried"));
        }
        let trial = obstacle.clone().map_or_else(|| first.try_cycle(&suspect), Err);
        let trial = trial.unwrap_or_else(|why| Trial::Untried(obstacle.insert(why).clone()));
        reporter.trial(suspect, trial);
    }
}

impl FirstRun<'_> {
    /// An error says why no cycle can be tried any more.
    fn try_cycle(&self, suspect: &Suspect) -> Result<Trial, String> {
        let (program, arguments) = self.command.split_first().expect("only a launch is confirmed");
        let (target, delay) = (Arc::new(Target::of(suspect)), self.took.clamp(DELAYS[0], DELAYS[1]));
        let fits = [Fit::Exact, Fit::Loose];
        for (reruns, fit) in (1..).zip(fits) {
            let rerun = Arc::new(Rerun::new(self.spec, target.clone(), fit, delay));
            let deadline = Instant::now() + 2 * self.took + 6 * delay;
            let is_over = || rerun.has_hung() || Instant::now() >= deadline;
            let end = agent::rerun(self.plan()?, program, arguments, rerun.clone(), is_over);
            if let Some(deadlock) = rerun.take_deadlock() {
                return Ok(Trial::Confirmed { reruns, deadlock: Box::new(deadlock) });
            }
            if end.map_err(|error| error.to_string())? == RerunEnd::Interrupted {
                return Err("the rerun was interrupted".into());
            }
        }
        Ok(Trial::Unconfirmed { reruns: fits.len() as u32 })
    }

    /// A program in the kernel cannot put a thread to sleep, so the runtime does it.
    fn plan(&self) -> Result<Plan, String> {
        let backend = if self.backend == Backend::Ebpf { Backend::Auto } else { self.backend };
        let plan = Plan::new(self.spec, Options { backend, ..Options::default() }).ok();
        plan.filter(|plan| plan.backend() != Backend::Ebpf)
            .ok_or("the spec needs eBPF, which cannot delay a thread".into())
    }
}
