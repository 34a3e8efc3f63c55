//! `rvtrace report`: tells saved JSON reports again, as one report.

mod merger;
mod read;
mod repeats;
mod sameness;
mod shards;
mod totals;

use std::io;
use std::path::PathBuf;

use agent::Exit;
use clap::Args;

use super::Caveat;
use super::documents::Backdrop;
use super::resolver::with_deep_stack;
use super::stripped::{Debugging, Namer};
use crate::cli::Reporting;
use crate::failure::Failure;
use crate::inputs;
use merger::Merger;

const STREAM: &str = "standard output";

const STATUSES: &str = "\
Exit status:
  0    The reports have no error
  66   They have an error, or with --strict anything was reported
  125  rvtrace itself failed, a file is no report, or shards do not make up a whole check";

/// The arguments of `rvtrace report`.
#[derive(Debug, Args)]
#[command(after_help = STATUSES)]
#[command(mut_arg("output", |output| output.help("Write the report to this file, not to standard output")))]
#[command(mut_arg("model", |model| model.hide(true)))]
pub struct Report {
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    debugging: Debugging,
    #[command(flatten)]
    backdrop: Backdrop,
    /// Reports that --format json wrote, plain or compressed with gzip or zstd; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Report {
    pub fn run(&self) -> Result<Exit, Failure> {
        with_deep_stack(|| self.merge()).map_err(|cause| self.reporting.unwritable(STREAM, cause))?
    }

    fn merge(&self) -> Result<Exit, Failure> {
        let Self { reporting, debugging, backdrop, files } = self;
        if reporting.model.is_some() {
            let message = "a report has no events for --model to estimate from".into();
            return Err(Failure::Refused { message, help: "give it to the run, or to `rvtrace check`".into() });
        }
        reporting.spare(files.iter().map(|file| inputs::path(file)))?;
        reporting.spare(debugging.paths.iter().map(PathBuf::as_path))?;
        let namer = Namer::new(debugging.open()?);
        let background = backdrop.load(reporting, files)?;
        let mut printer = reporting.printer(STREAM, io::stdout())?;
        printer.background = background;
        let mut merger = Merger::new(printer, namer, files.len() > 1);
        let read = files.iter().try_for_each(|file| merger.add_file(file));
        match read {
            Ok(()) => match (merger.shard_fault(), reporting.exit(STREAM, merger.finish(), Exit::Status(0))?) {
                // A job whose shard was lost must not pass.
                (Some(Caveat { message, help }), Exit::Status(0)) => {
                    Err(Failure::Refused { message, help: help.unwrap_or_default() })
                }
                (_, exit) => Ok(exit),
            },
            Err(failure) => {
                merger.abandon();
                Err(failure)
            }
        }
    }
}
