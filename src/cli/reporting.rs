//! The options of a report, and the exit status that follows from it.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use agent::Exit;
use clap::Args;

use crate::failure::Failure;
use crate::inputs;
use crate::memory::MemoryLimit;
use crate::report::{Form, Outcome, Output, Printer, Rigour};
use crate::triage::Triaging;

pub const VIOLATION: Exit = Exit::Status(66);

/// How findings are told.
#[derive(Debug, Default, Args)]
pub struct Reporting {
    /// How reports are written
    #[arg(long, value_enum, default_value_t)]
    pub format: Form,
    /// Write reports to this file, not to standard error
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Fail on notes and warnings too, and if a part of the program could not be watched
    #[arg(long)]
    pub strict: bool,
    /// Where events are missing, say how likely each property is to have held, by what `rvtrace learn` saved
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub memory: MemoryLimit,
    #[command(flatten)]
    pub triaging: Triaging,
}

impl Reporting {
    /// Opens the report, which without `--output` goes to the standard stream of this name.
    pub fn printer(&self, name: &str, stream: impl AsFd) -> Result<Printer, Failure> {
        self.triaging.spare([&self.output])?;
        let triage = self.triaging.open()?;
        let output = match self.output.as_deref() {
            Some(path) if self.format.is_document() => Output::whole(path),
            path => Output::open(path, stream),
        };
        let mut printer = Printer::new(self.format, output.map_err(|cause| self.unwritable(name, cause))?);
        printer.triage = triage;
        let rigour = Rigour { is_strict: self.strict, accepts_all: self.triaging.accepts_all() };
        Ok(printer.for_run(rigour, self.output.as_deref()))
    }

    /// A document has no place for events.
    pub fn allow_events(&self, events: bool) -> Result<(), Failure> {
        if !events || !self.format.is_document() {
            return Ok(());
        }
        let help = "save them with --format json, and make the document of that with `rvtrace report`".into();
        Err(Failure::Refused { message: "--events needs --format text or json".into(), help })
    }

    pub fn spare<'a>(&self, inputs: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
        inputs::spare(self.output.as_deref(), inputs)
    }

    pub fn unwritable(&self, stream: &str, cause: io::Error) -> Failure {
        Failure::unwritable(self.output.as_deref(), stream, cause)
    }

    /// How a run ends that would end as `otherwise` if it had reported nothing.
    pub fn exit(&self, stream: &str, mut outcome: Outcome, otherwise: Exit) -> Result<Exit, Failure> {
        // In `rvtrace -- app 2>&1 | head` the reader has had enough, which is no fault of ours.
        let is_unwanted = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe && self.output.is_none();
        match outcome.failure.take() {
            Some(cause) if !is_unwanted(&cause) => Err(self.unwritable(stream, cause)),
            _ if let Some(failure) = outcome.unsaved.take() => Err(failure),
            _ if self.rejects(&outcome) => Ok(VIOLATION),
            _ => Ok(otherwise),
        }
    }

    /// Whether what was reported fails the run.
    fn rejects(&self, outcome: &Outcome) -> bool {
        let has_finding = outcome.errors > 0 || self.strict && outcome.warnings + outcome.notes > 0;
        has_finding && !self.triaging.accepts_all() || self.strict && outcome.caveats > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::tests::parse;

    #[test]
    fn only_strict_rejects_less_than_an_error() {
        let [lax, strict] = ["rvtrace -- app", "rvtrace --strict -- app"].map(|line| parse(line).unwrap().reporting);
        for (errors, warnings, notes, caveats, expected) in [
            (0, 0, 0, 0, (false, false)),
            (1, 0, 0, 0, (true, true)),
            (0, 1, 0, 0, (false, true)),
            (0, 0, 1, 0, (false, true)),
            (0, 0, 0, 1, (false, true)),
        ] {
            let outcome = Outcome { errors, warnings, notes, caveats, ..Outcome::default() };
            assert_eq!((lax.rejects(&outcome), strict.rejects(&outcome)), expected);
        }
    }
}
