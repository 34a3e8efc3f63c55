//! The options of a run that launches a program or attaches to one.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use agent::{Pid, Scope};
use clap::{ArgGroup, Args, ValueEnum};

use crate::budget::Overhead;
use crate::observer::OnDeadlock;
use crate::only_exe::OnlyExe;
use crate::service::Service;
use crate::telemetry::Monitoring;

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
    pub monitoring: Monitoring,
    #[command(flatten)]
    pub overhead: Overhead,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::tests::parse;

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
}
