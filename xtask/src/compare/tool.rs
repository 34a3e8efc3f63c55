//! How each tool is run, and what its reports mean.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::verdict::{Problem, Reported};
use crate::build;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Rvtrace,
    ThreadSanitizer,
    Helgrind,
}

/// Words of a peer's reports, with what they are about. `None` stands for a thread that locks what it holds.
type Phrases = &'static [(&'static str, Option<Problem>)];

const SANITIZER: Phrases = &[
    ("ThreadSanitizer: lock-order-inversion", Some(Problem::Deadlock)),
    ("ThreadSanitizer: double lock of a mutex", None),
    ("ThreadSanitizer: unlock of an unlocked mutex", Some(Problem::Misuse)),
    ("ThreadSanitizer: read unlock of a write locked mutex", Some(Problem::Misuse)),
    ("ThreadSanitizer: destroy of a locked mutex", Some(Problem::Misuse)),
    ("ThreadSanitizer: data race", Some(Problem::Race)),
];
const HELGRIND: Phrases = &[
    (": lock order \"", Some(Problem::Deadlock)),
    ("Attempt to re-lock a non-recursive lock", None),
    (" unlocked a not-locked lock", Some(Problem::Misuse)),
    (" unlocked an invalid lock", Some(Problem::Misuse)),
    (" currently held by thread", Some(Problem::Misuse)),
    ("_destroy of a locked ", Some(Problem::Misuse)),
    ("Possible data race", Some(Problem::Race)),
];

impl Tool {
    pub const ALL: [Self; 3] = [Self::Rvtrace, Self::ThreadSanitizer, Self::Helgrind];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rvtrace => "rvtrace",
            Self::ThreadSanitizer => "ThreadSanitizer",
            Self::Helgrind => "Helgrind",
        }
    }

    /// The words before the program. Each tool follows children, and reports to standard error.
    pub fn command<'a>(self, rvtrace: &'a str, spec: &'a str) -> Vec<&'a str> {
        match self {
            Self::Rvtrace => vec![rvtrace, "--format=json", "--spec", spec, "--"],
            Self::ThreadSanitizer => vec!["env", "TSAN_OPTIONS=exitcode=0 die_after_fork=0 atexit_sleep_ms=0"],
            Self::Helgrind => {
                "valgrind --tool=helgrind --quiet --trace-children=yes --fair-sched=yes --history-level=none"
                    .split(' ')
                    .collect()
            }
        }
    }

    pub fn read(self, stderr: &str, is_of_races: bool) -> Reported {
        let phrases = match self {
            Self::ThreadSanitizer => SANITIZER,
            Self::Helgrind => HELGRIND,
            Self::Rvtrace => {
                let records = stderr.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
                let errors = records.filter(|record| record["severity"] == "error");
                let problem = |error: Value| Some(Problem::of_property(error["property"].as_str()?, is_of_races));
                return Reported { problems: errors.filter_map(problem).collect(), has_relock: false };
            }
        };
        let found = || phrases.iter().filter(|(words, _)| stderr.contains(words)).map(|&(_, problem)| problem);
        Reported { problems: found().flatten().collect(), has_relock: found().any(|problem| problem.is_none()) }
    }
}

/// As a sentence.
pub fn versions(rvtrace: &Path) -> Result<String> {
    let line = |program: &Path, option| -> Result<String> {
        Ok(String::from_utf8(build::succeed(Command::new(program).arg(option))?)?.trim().into())
    };
    let (own, gcc) = (line(rvtrace, "--version")?, line("cc".as_ref(), "-dumpfullversion")?);
    let valgrind = line("valgrind".as_ref(), "--version")?.replace("valgrind-", "");
    Ok(format!("These are {own}, the ThreadSanitizer of gcc {gcc} and the Helgrind of Valgrind {valgrind}.\n"))
}
