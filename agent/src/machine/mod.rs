//! What this machine and user allow, and for what they do not, the cure.

mod facts;
mod lacks;
#[cfg(test)]
mod tests;

pub use facts::Machine;

/// Something that rvtrace may be able to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    /// Launch a program with jumps in it.
    Inline,
    /// Launch a program with breakpoints.
    Ptrace,
    /// Attach with either of those to another process of the same user.
    AttachToOwn,
    /// Likewise, to one of any user.
    AttachToOthers,
    /// Read the kernel's types.
    Btf,
    /// Run BPF programs. All that follow need this.
    Ebpf,
    /// Probe programs from the kernel.
    Uprobes,
    /// Remove all the uprobes of a file at once.
    QuickDetach,
    /// Probe the kernel's functions.
    Kprobes,
    /// Probe its tracepoints.
    Tracepoints,
    /// Name its frames and locks.
    KernelNames,
    /// Watch a control group.
    Cgroup,
}

/// One reason why an ability is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lack {
    /// As a clause.
    pub reason: String,
    /// What the user can do about it.
    pub cure: String,
}

impl Ability {
    /// The one without which it is of no use.
    pub fn base(self) -> Option<Self> {
        match self {
            Self::Inline | Self::Ptrace | Self::Btf | Self::Ebpf => None,
            Self::AttachToOwn | Self::AttachToOthers => Some(Self::Ptrace),
            _ => Some(Self::Ebpf),
        }
    }

    /// Why this machine lacks it or its base, if there is a known reason. It makes only the trials that bear on that.
    pub fn refusal(self) -> Option<Lack> {
        let is_of_bpf = matches!(self.base().unwrap_or(self), Self::Ebpf | Self::Btf);
        let machine = if is_of_bpf { Machine::read().with_bpf_trials() } else { Machine::read().with_ptrace_trials() };
        self.base().into_iter().chain([self]).flat_map(|ability| machine.lacks(ability)).next()
    }
}
