//! The ways to run a program: alone, or under something that finds lock-order inversions.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::Run;
use super::report::{self, Report};
use crate::build;
use crate::demo::VIOLATION_STATUS;

#[derive(Clone, Copy, PartialEq)]
pub enum Detector {
    Native,
    Rvtrace,
    ThreadSanitizer,
    Helgrind,
}

/// What became of the inversion that a shape plants. Later ones are worse.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    NotSought,
    Found,
    Missed,
    /// The shape did not finish, so its figures mean nothing.
    Aborted(String),
}

/// A program, built as its detector needs it.
pub struct Subject {
    pub detector: Detector,
    program: PathBuf,
}

impl Detector {
    pub const ALL: [Self; 4] = [Self::Native, Self::Rvtrace, Self::ThreadSanitizer, Self::Helgrind];
}

impl Subject {
    /// Builds `xtask/shapes/NAME.c` for each detector.
    pub fn build<const N: usize>(bench: &Bench, name: &str, detectors: [Detector; N]) -> Result<[Self; N]> {
        let sanitized = |detector| detector == Detector::ThreadSanitizer;
        let subjects = detectors.map(|detector| {
            let extension = if sanitized(detector) { "tsan" } else { "" };
            Self { detector, program: bench.scratch.path().join(name).with_extension(extension) }
        });
        for subject in subjects.iter().filter(|subject| !subject.program.exists()) {
            let flags: &[&str] = if sanitized(subject.detector) { &["-fsanitize=thread"] } else { &[] };
            build::c_program(&format!("xtask/shapes/{name}.c"), flags, &subject.program)?;
        }
        Ok(subjects)
    }

    pub fn command(&self, bench: &Bench) -> Command {
        let mut command = match self.detector {
            Detector::Native | Detector::ThreadSanitizer => return Command::new(&self.program),
            Detector::Rvtrace => report::rvtrace(bench),
            Detector::Helgrind => {
                let mut valgrind = Command::new("valgrind");
                // History serves only reports of races, so it would be an unfair cost.
                valgrind.args(["--tool=helgrind", "--quiet", "--history-level=none"]);
                valgrind
            }
        };
        command.arg(&self.program);
        command
    }

    /// Judges the run of a shape. A peer may miss the inversion or abort; for rvtrace that is an error.
    pub fn finding(&self, bench: &Bench, run: &Run) -> Result<Finding> {
        let finished = run.stdout == "done\n";
        let of_peer = |words| match (finished, run.stderr.contains(words)) {
            (true, true) => Finding::Found,
            (true, false) => Finding::Missed,
            (false, _) => Finding::aborted(run),
        };
        match self.detector {
            Detector::ThreadSanitizer => Ok(of_peer("lock-order-inversion")),
            Detector::Helgrind => Ok(of_peer("lock order \"")),
            Detector::Native => {
                ensure!(finished && run.status.success(), "the shape failed ({}):\n{}", run.status, run.stderr);
                Ok(Finding::NotSought)
            }
            Detector::Rvtrace => {
                let report = Report::take(bench, run)?;
                ensure!(finished, "the shape did not finish under rvtrace ({}):\n{}", run.status, run.stderr);
                let found = matches!(&report.errors[..], [error]
                    if error["property"] == "lock_order" && error.to_string().contains("planted_first"));
                ensure!(found, "rvtrace must report the planted inversion alone, but found {:?}", report.messages());
                ensure!(run.status.code() == Some(VIOLATION_STATUS), "rvtrace ended with {}", run.status);
                Ok(Finding::Found)
            }
        }
    }
}

impl Finding {
    pub fn aborted(run: &Run) -> Self {
        Self::Aborted(format!("{}; {}", run.status, run.stderr.lines().next().unwrap_or("no message")))
    }

    pub fn worst<'a>(findings: impl Iterator<Item = &'a Self>) -> &'a Self {
        findings.max().unwrap_or(&Self::NotSought)
    }

    /// A figure of the run, or why there is none.
    pub fn qualify(&self, figure: impl ToString) -> String {
        match self {
            Self::NotSought | Self::Found => figure.to_string(),
            Self::Missed => format!("{} (missed the inversion)", figure.to_string()),
            Self::Aborted(reason) => format!("aborted ({reason})"),
        }
    }
}
