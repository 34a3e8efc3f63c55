//! Presents findings: names their addresses, drops repeats, and writes text or JSON Lines.

mod raw;

use std::io;
use std::path::Path;

pub use raw::{CycleEdge, Latency, LockFinding, LockProblem, LockRef, Taken, ThreadRef};

/// How reports are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Json,
}

/// Something that limits what the run could see. It is written at once, and once only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caveat {
    /// What is wrong, as a clause.
    pub message: String,
    /// What would cure it, as a clause.
    pub help: Option<String>,
}

/// What a run watched.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The properties that were checked.
    pub properties: Vec<String>,
    /// Lock acquisitions.
    pub events: u64,
    /// Events that could not be delivered.
    pub lost: u64,
    /// Locks that were forgotten to keep memory flat.
    pub evicted: u64,
    /// How many processes ran.
    pub processes: u64,
    /// How many threads ran.
    pub threads: u64,
    /// Where the probes were. If this is empty, the run saw nothing and is not called clean.
    pub watched: Vec<Watched>,
}

/// A module that had probes.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Watched {
    /// Its file name.
    pub module: String,
    /// How many of its functions were probed.
    pub functions: usize,
}

/// What was reported.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Findings of severity `error`.
    pub errors: u64,
    /// Findings of severity `warning`.
    pub warnings: u64,
    /// Findings of severity `note`.
    pub notes: u64,
    /// Distinct [`Caveat`]s.
    pub caveats: u64,
    /// Why the report is incomplete, if it is. The caller tells the user.
    pub failure: Option<io::Error>,
}

/// Owns the output. Its thread starts with the first finding or caveat, so it can be made before a launch.
pub struct Reporter {}

impl Reporter {
    /// Reports to a file, which it creates, or else to standard error.
    pub fn new(format: Format, output: Option<&Path>) -> io::Result<Self> {
        let _ = (format, output);
        todo!()
    }

    /// Queues a finding, which is dropped if it repeats an earlier one.
    pub fn lock_finding(&self, finding: LockFinding) {
        let _ = finding;
        todo!()
    }

    /// Queues a caveat.
    pub fn caveat(&self, caveat: Caveat) {
        let _ = caveat;
        todo!()
    }

    /// Writes all that is queued, then the summary. Anything sent later is ignored.
    pub fn finish(&self, summary: &Summary) -> Outcome {
        let _ = summary;
        todo!()
    }
}
