//! Why a program cannot be run, or cannot be watched. Each reason has a cure.

use std::io;
use std::path::PathBuf;

use crate::EbpfError;

/// Why a program could not be started under probes. It has not run.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// There is no such program.
    #[error("cannot run `{}`: there is no such program", .0.display())]
    NotFound(PathBuf),
    /// The file is there, but what should run it is not.
    #[error("cannot run `{}`: its interpreter or loader does not exist", .0.display())]
    NoInterpreter(PathBuf),
    /// The system refuses to run the file.
    #[error("cannot run `{}`: {}", .0.display(), .1)]
    NotExecutable(PathBuf, io::Error),
    /// It could run, but not with probes.
    #[error("cannot watch `{}`: {}", .0.display(), .1)]
    Unwatchable(PathBuf, Unwatchable),
}

/// Why probes cannot go into a program. Each reads as a clause about it.
#[derive(Debug, thiserror::Error)]
pub enum Unwatchable {
    /// Probes are 64-bit code.
    #[error("it is a 32-bit program")]
    Narrow,
    /// The kernel withholds privileges from a traced program.
    #[error("it is set-id or has file capabilities, and would lose its privileges if it were traced")]
    Privileged,
    /// The kernel does not let the agent trace it.
    #[error("ptrace is refused: {0}")]
    Ptrace(io::Error),
    /// The kernel does not let the agent into its memory.
    #[error("its memory cannot be reached through /proc: {0}")]
    Sealed(io::Error),
    /// Something else has patched it.
    #[error("its code differs from its file's")]
    Changed,
    /// Probes find their thread through the GS base.
    #[error("this kernel or processor lacks the FSGSBASE instructions or a vDSO")]
    OldSystem,
    /// A thread is in a wait that nothing interrupts.
    #[error("one of its threads does not stop, or does not run")]
    Unstoppable,
    /// The runtime makes this system call.
    #[error("its seccomp filter forbids `{}`, which probes need", .0.name())]
    Filtered(abi::own_calls::OwnCall),
    /// Reading a filter takes `CAP_SYS_ADMIN`, outside any sandbox.
    #[error("it has a seccomp filter that cannot be read, and that might kill it for what probes do")]
    UnknownFilter,
    /// It died before the program started, or could not be made.
    #[error("the process that was to watch it is gone")]
    NoWatcher,
    /// The back end cannot be used.
    #[error(transparent)]
    Ebpf(#[from] EbpfError),
    /// Processes, memory or descriptors have run out.
    #[error("the system refuses what that needs: {0}")]
    Resources(#[from] io::Error),
}

impl LaunchError {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        match self {
            Self::NotFound(program) if program.components().count() == 1 && program.is_file() => {
                format!("to run the one in this folder, write `./{}`", program.display())
            }
            Self::NotFound(_) => "check the name; one without a slash is looked for in PATH".into(),
            Self::NoInterpreter(_) => {
                "check a script's `#!` line and that it has no CRLF line ends; `readelf -l` names a program's loader"
                    .into()
            }
            Self::NotExecutable(..) => "name a program or script that may be run; `chmod +x` allows that".into(),
            Self::Unwatchable(_, reason) => reason.help(),
        }
    }

    /// Whether it only says that the process died before its program could start.
    pub fn is_death(&self) -> bool {
        matches!(self, Self::Unwatchable(_, reason) if reason.is_death())
    }

    /// The exit status that stands for it: 126 and 127 as in the shell, else 125.
    pub fn status(&self) -> u8 {
        match self {
            Self::NotFound(_) | Self::NoInterpreter(_) => 127,
            Self::NotExecutable(..) => 126,
            Self::Unwatchable(..) => 125,
        }
    }
}

impl Unwatchable {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        let help = match self {
            Self::Narrow => "build it for x86-64",
            Self::Privileged => "run rvtrace as the file's owner and group, or on a plain copy of the file",
            Self::Ptrace(_) => match crate::procfs::yama_scope() {
                2 => "run rvtrace as root, or `sudo sysctl kernel.yama.ptrace_scope=1`",
                3 => "set kernel.yama.ptrace_scope to 1 in /etc/sysctl.d, and reboot",
                _ => {
                    "run no debugger around or under rvtrace; in a sandbox, or for a program that changes its user, \
                     allow ptrace (`docker run --cap-add=SYS_PTRACE`)"
                }
            },
            Self::Sealed(error) if error.raw_os_error() == Some(libc::EMFILE) => "raise the limit of `ulimit -n`",
            Self::Sealed(_) => "make the file readable and mount /proc, or run rvtrace as root",
            Self::Ebpf(error) => return error.help(),
            Self::Changed => {
                "end what has changed it: a debugger, or a tool with uprobes, such as bpftrace or `rvtrace --backend ebpf`"
            }
            Self::OldSystem => {
                "use Linux 5.9 or later, without `nofsgsbase` or `vdso=0`, on a processor from 2013 or later"
            }
            Self::Unstoppable => "try again when it is not frozen, nor waits for a disk or a child of `vfork`",
            Self::Filtered(_) => "allow that in the filter, or use `--backend ebpf`, which injects nothing",
            Self::UnknownFilter => "run rvtrace with `sudo`, outside any container, so that it can check the filter",
            Self::Resources(_) | Self::NoWatcher => "check the limits that `ulimit -a` shows, and any seccomp filter",
        };
        help.into()
    }

    /// Whether it only says that the process has died.
    pub(crate) fn is_death(&self) -> bool {
        let (Self::Ptrace(error) | Self::Sealed(error) | Self::Resources(error)) = self else { return false };
        crate::procfs::is_gone(error)
    }
}
