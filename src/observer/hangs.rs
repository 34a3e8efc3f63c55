//! What the lookouts of a run share, and what becomes of the processes of a deadlock once it has been reported.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent::{DeadlockDetector, HeldThread, ProcessHandle, Tid};
use language::spec::Spec;

use crate::destination;
use crate::mutex::lock;
use crate::report::{Caveat, Reporter};

/// Between two looks at a process.
const REST: Duration = Duration::from_millis(500);
const MOST_UNWATCHED_WAITS: usize = 64;

/// The values of `--on-deadlock`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OnDeadlock {
    /// Leave it as it is
    #[default]
    Report,
    /// Write a core file of it in the working directory, and kill it
    Core,
    /// Kill it
    Kill,
}

pub struct Hangs {
    pub detector: Arc<DeadlockDetector>,
    on_deadlock: OnDeadlock,
    reporter: Arc<Reporter>,
    unwatched_waits: Mutex<BTreeSet<String>>,
    /// Set before the probes of locks are shed. The holds that they leave behind are stale.
    pub is_blind: AtomicBool,
}

impl Hangs {
    pub fn new(spec: &Spec, on_deadlock: OnDeadlock, reporter: &Arc<Reporter>) -> Self {
        let detector = DeadlockDetector::new(spec.locks.iter().map(|lock| &lock.name), REST);
        Self {
            detector: Arc::new(detector),
            on_deadlock,
            reporter: Arc::clone(reporter),
            unwatched_waits: Mutex::default(),
            is_blind: false.into(),
        }
    }

    pub fn note_unwatched_wait(&self, function: String) {
        let mut functions = lock(&self.unwatched_waits);
        if functions.len() < MOST_UNWATCHED_WAITS {
            functions.insert(function);
        }
    }

    pub fn unwatched_waits(&self) -> Vec<String> {
        lock(&self.unwatched_waits).iter().cloned().collect()
    }

    pub fn react(&self, processes: &[ProcessHandle]) {
        if self.on_deadlock == OnDeadlock::Report {
            return;
        }
        // The death of one may free the others, so all cores come first.
        let cores = Vec::from_iter(
            processes.iter().map(|it| (self.on_deadlock == OnDeadlock::Core).then(|| write_core(it, None))),
        );
        for (process, core) in processes.iter().zip(cores) {
            let pid = process.pid.0;
            let fate = match process.kill() {
                Ok(()) => format!("process {pid} has hung, and was killed"),
                Err(cause) => format!("process {pid} has hung, and could not be killed: {cause}"),
            };
            self.reporter.remark(match core {
                None => Caveat { message: fate, help: None },
                Some(Ok(path)) => Caveat {
                    message: format!("{fate}; its core file is `{}`", path.display()),
                    help: Some("open it with `gdb PROGRAM CORE`, and then `thread apply all backtrace`".into()),
                },
                Some(Err(cause)) => Caveat { message: format!("{fate}; it has no core file: {cause}"), help: None },
            });
        }
    }
}

/// The file is new, and only its owner can read it. Half a file is not left behind.
pub fn write_core(process: &ProcessHandle, culprit: Option<(Tid, &HeldThread)>) -> io::Result<PathBuf> {
    destination::write_new(&format!("core.{}.", process.pid.0), |file| process.write_core(file, culprit))
}
