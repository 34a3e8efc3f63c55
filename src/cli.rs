//! The command line, in groups of options that a subcommand can share.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent::{Exit, Pid, Scope};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

use crate::bundled::Bundled;
use crate::check::Division;
use crate::doctor::Doctor;
use crate::estimate::{self, Learn};
use crate::explain::Explain;
use crate::export::Export;
use crate::failure::Failure;
use crate::graph::Graphs;
use crate::inputs;
use crate::list::List;
use crate::memory::MemoryLimit;
use crate::mine::Mine;
use crate::observer::OnDeadlock;
use crate::only_exe::OnlyExe;
use crate::report::{Debugging, Form, Outcome, Output, Printer, Report, Rigour};
use crate::service::Service;
use crate::triage::Triaging;

pub const VIOLATION: Exit = Exit::Status(66);

/// The name that stands for every bundled spec.
const AUTO: &str = "auto";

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

const LINT_STATUSES: &str = "\
Exit status:
  0    The specs can be used
  66   With --strict, there was a warning or a note
  125  A spec has an error, or is too large to check";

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
    #[command(after_help = LINT_STATUSES)]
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
    Lsp(crate::lsp::Lsp),
    /// Print a script that completes rvtrace's options in a shell
    Completions(crate::shell::Completions),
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

/// The arguments of `rvtrace lint`.
#[derive(Debug, Args)]
pub struct Lint {
    /// A spec file, or the name of a bundled spec; if it is repeated, they are loaded together
    #[arg(long = "spec", value_name = "SPEC")]
    pub specs: Vec<PathBuf>,
    /// Fail on notes and warnings too
    #[arg(long)]
    pub strict: bool,
    /// Spec files, each loaded by itself
    #[arg(value_name = "FILE", required_unless_present = "specs")]
    pub files: Vec<PathBuf>,
}

/// What to check.
#[derive(Debug, Default, Args)]
pub struct Specs {
    /// A spec file, the name of a bundled spec, or `auto` for all of those that apply; may be repeated
    #[arg(long = "spec", value_name = "SPEC", default_value = "locks")]
    pub roots: Vec<PathBuf>,
}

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

/// How a program is watched.
#[derive(Debug, Args)]
pub struct Watching {
    /// How calls are captured
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    #[command(flatten)]
    pub only_exe: OnlyExe,
    /// Print every declared event
    #[arg(long)]
    pub events: bool,
    /// Save the run to this file, for `rvtrace check`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Save how locks are nested to this file, for `rvtrace graph`
    #[arg(long, value_name = "FILE")]
    pub save_graph: Option<PathBuf>,
    /// End the report with the waits for locks, and the holds, that are longer than this [default: 100us]
    #[arg(long, value_name = "TIME", value_parser = language::duration)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "100us")]
    pub profile_locks: Option<Duration>,
    /// What to do with a process that has hung, after reporting it
    #[arg(long, value_enum, value_name = "ACTION", default_value_t)]
    pub on_deadlock: OnDeadlock,
    /// Run the program again for each lock_order cycle, with delays that make it deadlock
    #[arg(long, conflicts_with_all = ["pid", "cgroup", "system"])]
    pub confirm: bool,
    #[command(flatten)]
    pub monitoring: crate::telemetry::Monitoring,
    #[command(flatten)]
    pub overhead: crate::budget::Overhead,
    #[command(flatten)]
    pub service: Service,
}

/// What to watch.
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("watched").args(["pid", "cgroup", "system", "command"]))]
pub struct Target {
    /// Attach to this running process, and to all that it starts from now on
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..))]
    pid: Option<i32>,
    /// Attach to the processes of this control group, with eBPF
    #[arg(long, value_name = "PATH")]
    cgroup: Option<PathBuf>,
    /// Attach to all processes and to the kernel, with eBPF
    #[arg(long)]
    system: bool,
    /// Detach after this long, as in 30s or 5min, and not only at Ctrl-C or the end of the process
    #[arg(long, value_name = "TIME", value_parser = language::duration, conflicts_with = "command")]
    pub duration: Option<Duration>,
    /// The program and its arguments
    #[arg(last = true, required_unless_present_any = ["pid", "cgroup", "system"], value_name = "PROGRAM")]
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
    /// Breakpoints, which are slow but fit any instruction
    Ptrace,
    /// Programs in the kernel, which see it too and put nothing into a process
    Ebpf,
}

impl From<Backend> for probes::Backend {
    fn from(backend: Backend) -> Self {
        match backend {
            Backend::Auto => Self::Auto,
            Backend::Inline => Self::Inline,
            Backend::Ptrace => Self::Ptrace,
            Backend::Ebpf => Self::Ebpf,
        }
    }
}

impl Target {
    /// `None` if there is a program to launch.
    pub fn scope(&self) -> Option<Scope> {
        let process = self.pid.map(|pid| Scope::Process(Pid(pid)));
        process.or(self.cgroup.clone().map(Scope::Cgroup)).or(self.system.then_some(Scope::System))
    }
}

impl Specs {
    pub fn load(&self) -> Result<language::spec::Spec, language::LoadError> {
        let named = self.roots.iter().filter(|root| *root != Path::new(AUTO)).cloned();
        language::load(&Vec::from_iter(self.optional().map(PathBuf::from).chain(named)), specs::BUNDLED)
    }

    /// The file names of the bundled specs that only `auto` asks for.
    pub fn optional_files(&self) -> BTreeSet<String> {
        self.optional().map(|name| format!("{name}.rv")).collect()
    }

    fn optional(&self) -> impl Iterator<Item = &'static str> {
        let has = |name: &str| self.roots.iter().any(|root| root == Path::new(name));
        let names = specs::BUNDLED.iter().map(|&(name, _)| name).filter(|name| !specs::OF_KERNEL.contains(name));
        let names = names.filter(|name| !specs::FOR_IMPORT.contains(name));
        names.filter(move |name| has(AUTO) && !has(name) && !has(&format!("{name}.rv")))
    }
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

    fn parse(line: &str) -> Result<Cli, clap::Error> {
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
    fn one_thing_is_watched_and_only_an_attachment_has_a_duration() {
        let target = parse("rvtrace --pid 7 --duration 1.5min").unwrap().target;
        assert_eq!((target.scope(), target.duration), (Some(Scope::Process(Pid(7))), Some(Duration::from_secs(90))));
        assert_eq!(parse("rvtrace --cgroup a").unwrap().target.scope(), Some(Scope::Cgroup("a".into())));
        assert_eq!(parse("rvtrace --system").unwrap().target.scope(), Some(Scope::System));
        let clashes = ["--pid 7 --system", "--cgroup a --pid 7", "--pid 7 -- app", "--duration 1s -- app"];
        for bad in clashes.into_iter().chain(["--duration 1s", "--pid 0", "--pid 7 --duration 30"]) {
            assert!(parse(&format!("rvtrace {bad}")).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_subcommand_comes_first_and_is_no_program() {
        let task = parse("rvtrace check --spec a.rv --prefix -").unwrap().task;
        assert!(matches!(task, Some(Task::Check(Check { prefix: true, trace, .. })) if trace == Path::new("-")));
        assert!(parse("rvtrace -- check").unwrap().task.is_none());
        assert!(parse("rvtrace check a.csv").is_err() && parse("rvtrace --strict check --spec a.rv a.csv").is_err());
    }

    #[test]
    fn auto_leaves_the_kernel_alone() {
        let spec = parse("rvtrace --spec auto -- app").unwrap().specs.load().unwrap();
        let plan = probes::Plan::new(&spec, probes::Options::default()).unwrap();
        assert!(!plan.targets().is_empty() && !plan.targets().iter().any(|target| target.subject.is_in_kernel()));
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
            let outcome = Outcome { errors, warnings, notes, caveats, ..Outcome::default() };
            assert_eq!((lax.rejects(&outcome), strict.rejects(&outcome)), expected);
        }
    }
}
