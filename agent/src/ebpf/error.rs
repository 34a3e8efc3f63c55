//! Why eBPF cannot be used, or a program of it.

use std::error::Error;
use std::io;

use crate::{Ability, Lack, Pid};

/// Each reads as a clause.
#[derive(Debug, thiserror::Error)]
pub enum EbpfError {
    /// This user or this kernel can have no eBPF at all.
    #[error("eBPF is refused: {0}")]
    Refused(io::Error),
    /// Programs find the kernel's structures by its types, and its functions by their names.
    #[error("the kernel's BTF or symbols cannot be read: {0}")]
    Unreadable(io::Error),
    /// A program cannot be written.
    #[error(transparent)]
    Generate(#[from] probes::bpf::GenerateError),
    /// It has the end of the verifier's log.
    #[error("the kernel does not accept an eBPF program: {0}")]
    Rejected(String),
    /// A uprobe would run the instruction that the file has.
    #[error("process {} has patches where its uprobes would go", .0.0)]
    Patched(Pid),
    /// Each link is one.
    #[error("rvtrace has too few descriptors left for its probes")]
    NoDescriptors,
    /// A program was loaded, but cannot go where it should.
    #[error("the kernel refuses a probe: {0}")]
    Unattached(String),
}

impl EbpfError {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        if let Self::Patched(Pid(pid)) = self {
            return format!(
                "end the tool that made them; if that was an rvtrace that was killed, `rvtrace --pid {pid} --duration 1ms` takes them out"
            );
        }
        if matches!(self, Self::NoDescriptors) {
            return "raise the hard limit that `ulimit -Hn` shows; each process takes about three".into();
        }
        let ability = if matches!(self, Self::Unattached(_)) { Ability::Uprobes } else { Ability::Ebpf };
        let lack = ability.refusal().filter(|_| !matches!(self, Self::Generate(_)));
        lack.map_or("`rvtrace doctor` says what this machine allows".into(), |Lack { reason, cure }| {
            format!("{reason}: {cure}")
        })
    }

    /// The last lines of a log say what the verifier objects to.
    pub(super) fn rejected(cause: impl ToString, log: &str) -> Self {
        const STATISTICS: [&str; 2] = ["verification time", "processed "];
        let lines: Vec<_> = log.lines().take_while(|line| !STATISTICS.iter().any(|it| line.starts_with(it))).collect();
        let last = &lines[lines.len().saturating_sub(2)..];
        Self::Rejected([&[cause.to_string().as_str()], last].concat().join("; "))
    }

    pub(super) fn unattached(error: impl Error + 'static) -> Self {
        Self::Unattached(cause_of(&error))
    }
}

/// aya's own messages name only the call that failed.
pub(super) fn cause_of(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
