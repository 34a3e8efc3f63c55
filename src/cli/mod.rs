//! The command line, in groups of options that a subcommand can share.

mod reporting;
mod specs;
mod watching;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::bundled::Bundled;
use crate::check::Division;
use crate::doctor::Doctor;
use crate::estimate::{self, Learn};
use crate::explain::Explain;
use crate::export::Export;
use crate::graph::Graphs;
use crate::lint::Lint;
use crate::list::List;
use crate::lsp::Lsp;
use crate::mine::Mine;
use crate::report::{Debugging, Report};
use crate::shell::Completions;
pub use reporting::{Reporting, VIOLATION};
pub use specs::Specs;
pub use watching::{Backend, Target, Watching};

const USAGE: &str = "\
rvtrace [OPTIONS] -- PROGRAM [ARG]...
       rvtrace [OPTIONS] --pid PID | --cgroup PATH | --system [--duration TIME]
       rvtrace COMMAND [OPTIONS] ...";

const STATUSES: &str = "\
Exit status:
  66        An error was found, or with --strict anything was reported
  125       rvtrace itself failed
  126, 127  The program cannot be run, or does not exist
  Otherwise the program's own, or 128 + the signal that killed it; 0 after attaching";

const CHECK_STATUSES: &str = "\
Exit status:
  0    No error was found
  66   An error was found, or with --strict anything was reported
  125  rvtrace itself failed, or the trace has a bad record";

/// Runs or attaches to an unmodified Linux program and reports how it breaks a spec, by default the rules of locking
#[derive(Debug, Parser)]
#[command(version, after_help = STATUSES, override_usage = USAGE)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Cli {
    #[command(subcommand)]
    pub task: Option<Task>,
    #[command(flatten)]
    pub specs: Specs,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub watching: Watching,
    #[command(flatten)]
    pub target: Target,
}

/// What to do instead of running a program.
#[derive(Debug, Subcommand)]
pub enum Task {
    /// Check the properties of a spec on a trace file or a recording
    #[command(after_help = CHECK_STATUSES)]
    Check(Check),
    /// Merge JSON reports, add names from debug files, and write them in any format
    Report(Report),
    /// Write a recording as a trace that Perfetto shows
    Export(Export),
    /// Propose a spec of lifecycles and orders from the traces of good runs
    Mine(Mine),
    /// Learn from complete traces how likely each property is to hold where events are missing
    Learn(Learn),
    /// Merge saved lock graphs: find their cycles, draw them, or print the lock order that they imply
    Graph(Graphs),
    /// Find errors in specs, and parts of them that can have no effect
    Lint(Lint),
    /// Show where a spec's probes would go in a program, or draw the automaton of a property
    Explain(Explain),
    /// Show what a pointcut can name in a program, or in the kernel
    List(List),
    /// List the bundled specs, or print one
    Specs(Bundled),
    /// Show what this machine and user allow, and the command that would allow more
    Doctor(Doctor),
    /// Serve an editor with errors, completion and hover for specs, by the Language Server Protocol
    Lsp(Lsp),
    /// Print a script that completes rvtrace's options in a shell
    Completions(Completions),
    /// Print the manual page, in roff
    Man,
}

/// The arguments of `rvtrace check`.
#[derive(Debug, Default, Args)]
#[command(mut_arg("roots", |specs| specs.default_value(None).required(true)))]
#[command(mut_arg("output", |output| output.help("Write reports to this file, not to standard output")))]
#[command(mut_arg("strict", |strict| strict.help("Fail on notes and warnings too, and on any doubt about the trace")))]
pub struct Check {
    #[command(flatten)]
    pub specs: Specs,
    #[command(flatten)]
    pub reporting: Reporting,
    /// The trace is unfinished: do not fail what is still pending at its end
    #[arg(long)]
    pub prefix: bool,
    /// Print every declared event, with the derived events and intervals
    #[arg(long)]
    pub events: bool,
    /// The trace is a sample, in which each event was kept with this chance, such as 10%; needs --model
    #[arg(long, value_name = "SHARE", value_parser = estimate::share)]
    pub sampled: Option<f64>,
    /// Save how the locks of a recording are nested to this file, for `rvtrace graph`
    #[arg(long, value_name = "FILE")]
    pub save_graph: Option<PathBuf>,
    #[command(flatten)]
    pub division: Division,
    #[command(flatten)]
    pub debugging: Debugging,
    /// A recording, or CSV, JSON Lines or a RAPID lock trace, plain or compressed with gzip or zstd; - is standard input
    pub trace: PathBuf,
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    pub fn parse(line: &str) -> Result<Cli, clap::Error> {
        Cli::try_parse_from(line.split(' '))
    }

    #[test]
    fn all_after_the_dashes_is_the_programs() {
        let cli = parse("rvtrace -- app --strict -- --help").unwrap();
        assert_eq!(cli.target.command, ["app", "--strict", "--", "--help"]);
        assert_eq!((cli.specs.roots, cli.reporting.strict), (vec!["locks".into()], false));
        assert!(parse("rvtrace app").is_err() && parse("rvtrace --").is_err());
    }

    #[test]
    fn a_subcommand_comes_first_and_is_no_program() {
        let task = parse("rvtrace check --spec a.rv --prefix -").unwrap().task;
        assert!(matches!(task, Some(Task::Check(Check { prefix: true, trace, .. })) if trace == Path::new("-")));
        assert!(parse("rvtrace -- check").unwrap().task.is_none());
        assert!(parse("rvtrace check a.csv").is_err() && parse("rvtrace --strict check --spec a.rv a.csv").is_err());
    }
}
