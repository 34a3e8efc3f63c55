//! The command line, in groups of options that a subcommand can share.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, ValueEnum};

use crate::failure::Failure;
use crate::report::{Format, Outcome};

const STATUSES: &str = "\
Exit status:
  66        An error was found, or with --strict anything was reported
  125       rvtrace itself failed
  126, 127  The program cannot be run, or does not exist
  Otherwise the program's own, or 128 + the signal that killed it";

/// Runs an unmodified Linux program and reports how it misuses its locks
#[derive(Debug, Parser)]
#[command(version, after_help = STATUSES, override_usage = "rvtrace [OPTIONS] -- PROGRAM [ARG]...")]
pub struct Cli {
    #[command(flatten)]
    pub specs: Specs,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub launch: Launch,
}

/// What to check.
#[derive(Debug, Args)]
pub struct Specs {
    /// A spec file, or the name of a bundled spec; may be repeated
    #[arg(long = "spec", value_name = "SPEC", default_value = "locks")]
    roots: Vec<PathBuf>,
}

/// How findings are told.
#[derive(Debug, Args)]
pub struct Reporting {
    /// How reports are written
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Write reports to this file, not to standard error
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Fail on notes and warnings too, and if a part of the program could not be watched
    #[arg(long)]
    strict: bool,
}

/// What to run.
#[derive(Debug, Args)]
pub struct Launch {
    /// How calls are captured
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

/// A way to capture calls.
#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Backend {
    /// The cheapest that is safe
    #[default]
    Auto,
    /// Jumps patched into the program's code
    Inline,
}

impl Specs {
    pub fn load(&self) -> Result<language::spec::Spec, language::LoadError> {
        language::load(&self.roots, specs::BUNDLED)
    }
}

impl Reporting {
    /// Refuses an `--output` that is one of the run's own inputs.
    pub fn spare<'a>(&self, mut inputs: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
        let id = |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
        match self.output.as_deref().and_then(id).and_then(|output| inputs.find(|input| id(input) == Some(output))) {
            Some(input) => Err(Failure::Overwrites(input.into())),
            None => Ok(()),
        }
    }

    /// Whether what was reported fails the run.
    pub fn rejects(&self, outcome: &Outcome) -> bool {
        outcome.errors > 0 || self.strict && outcome.warnings + outcome.notes + outcome.caveats > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Cli, clap::Error> {
        Cli::try_parse_from(line.split(' '))
    }

    #[test]
    fn all_after_the_dashes_is_the_programs() {
        let cli = parse("rvtrace -- app --strict -- --help").unwrap();
        assert_eq!(cli.launch.command, ["app", "--strict", "--", "--help"]);
        assert_eq!((cli.specs.roots, cli.reporting.strict), (vec!["locks".into()], false));
        assert!(parse("rvtrace app").is_err() && parse("rvtrace --").is_err());
    }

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
            let outcome = Outcome { errors, warnings, notes, caveats, failure: None };
            assert_eq!((lax.rejects(&outcome), strict.rejects(&outcome)), expected);
        }
    }
}
