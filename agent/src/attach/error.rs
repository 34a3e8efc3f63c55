//! Why rvtrace cannot attach. Each reason has a cure.

use std::io;
use std::path::PathBuf;

use crate::error::Unwatchable;
use crate::{EbpfError, Pid, procfs};

/// Why nothing was watched. The processes are as they were.
#[derive(Debug, thiserror::Error)]
pub enum AttachError {
    /// The back end cannot be used.
    #[error("cannot attach: {0}")]
    Ebpf(#[from] EbpfError),
    /// The path leads to none, or to one of version 1.
    #[error("`{}` is no control group of version 2", .0.display())]
    NoCgroup(PathBuf),
    /// Something about the process stands in the way.
    #[error("cannot attach to process {}: {}", .0.0, .1)]
    Process(Pid, Unattachable),
}

/// Each reads as a clause about the process.
#[derive(Debug, thiserror::Error)]
pub enum Unattachable {
    /// Nothing has the id.
    #[error("there is no such process")]
    Missing,
    /// The id is that of a thread of this process.
    #[error("it is a thread of process {}", .0.0)]
    Thread(Pid),
    /// Only its exit status is left.
    #[error("it has ended, and waits for its parent to collect its status")]
    Zombie,
    /// Each attempt met another program.
    #[error("it keeps starting other programs in its own place")]
    Restless,
    /// It runs no program.
    #[error("it is a thread of the kernel")]
    KernelThread,
    /// It is this process.
    #[error("it is rvtrace itself")]
    Itself,
    /// It runs as this user.
    #[error("it belongs to user {0}")]
    OtherUser(u32),
    /// The Yama security module is set to this level.
    #[error("Yama restricts ptrace here: kernel.yama.ptrace_scope is {0}")]
    Yama(u8),
    /// It is not dumpable, or a security module objects.
    #[error("it has shut tracers out, or this sandbox forbids ptrace")]
    Shut,
    /// A task has room for one tracer. This is that process, and its name.
    #[error("it is traced by process {} ({})", .0.0, .1)]
    Traced(Pid, String),
    /// It has the probes of an rvtrace that is still running.
    #[error("another rvtrace is watching it")]
    Watched,
    /// It has a runtime that cannot be taken out.
    #[error("it was started under rvtrace")]
    Launched,
    /// The old runtime cannot be replaced yet.
    #[error("one of its threads has yet to leave a probe of an earlier attachment")]
    Lingering,
    /// Probes find their thread through the GS base.
    #[error("it uses the GS segment register, which probes need for themselves")]
    UsesGs,
    /// Trampolines push return addresses.
    #[error("it has a shadow stack, which probes would upset")]
    ShadowStack,
    /// That one would run the probes too.
    #[error("it shares its memory with process {}", .0.0)]
    SharesMemory(Pid),
    /// The same would keep a launched program from being watched.
    #[error(transparent)]
    Unwatchable(#[from] Unwatchable),
}

impl From<io::Error> for Unattachable {
    fn from(error: io::Error) -> Self {
        if procfs::is_gone(&error) { Self::Missing } else { Unwatchable::Resources(error).into() }
    }
}

impl Unattachable {
    /// Tries again for as long as a process lives on, and it is only its thread or its program that has ended.
    pub(crate) fn persist<T>(pid: Pid, mut attempt: impl FnMut() -> Result<T, Self>) -> Result<T, Self> {
        const MOST_ATTEMPTS: usize = 50;
        for _ in 0..MOST_ATTEMPTS {
            match attempt() {
                Err(_) if !procfs::is_running(pid) => return Err(Self::Missing),
                Err(Self::Missing | Self::Zombie) => {}
                Err(Self::Unwatchable(reason)) if reason.is_death() => {}
                result => return result,
            }
        }
        Err(Self::Restless)
    }
}

impl AttachError {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        match self {
            Self::Ebpf(error) => error.help(),
            Self::NoCgroup(_) => {
                "name its folder under /sys/fs/cgroup, or the path after `0::` in /proc/PID/cgroup".into()
            }
            Self::Process(_, reason) => reason.help(),
        }
    }
}

impl Unattachable {
    fn help(&self) -> String {
        let help = match self {
            Self::Missing => "`pgrep -a NAME` lists processes with their ids",
            Self::Thread(process) => return format!("use `--pid {}`, which watches all its threads", process.0),
            Self::Restless => "try again when it has settled, or start it under rvtrace: `rvtrace -- ./app`",
            Self::Zombie => "name a process that is running, or start it under rvtrace: `rvtrace -- ./app`",
            Self::KernelThread => "use `--system`, with a spec of `kernel:` events",
            Self::Itself => "name another process; `pgrep -a NAME` lists them",
            Self::OtherUser(_) => "run rvtrace as root, with `sudo`",
            Self::Yama(3..) => "use `--backend ebpf`, or set kernel.yama.ptrace_scope to 0 in /etc/sysctl.d and reboot",
            Self::Yama(_) => "run rvtrace with `sudo`, or `sudo sysctl kernel.yama.ptrace_scope=0`",
            Self::Shut => "run rvtrace with `sudo`; in a container, allow ptrace (`docker run --cap-add=SYS_PTRACE`)",
            Self::Traced(tracer, _) => return format!("end the tracer (`kill {}`), or use `--backend ebpf`", tracer.0),
            Self::Watched => "end that one first; `pgrep -a rvtrace` finds it, and one run can have several `--spec`",
            Self::Launched => "start it without rvtrace, or give that run more `--spec`",
            Self::Lingering => "try again once its signal handlers have returned; if it is stopped, `kill -CONT` it",
            Self::UsesGs | Self::ShadowStack | Self::SharesMemory(_) => "use `--backend ebpf`, which injects nothing",
            Self::Unwatchable(reason) => return reason.help(),
        };
        help.into()
    }
}
