//! Noticing the end of a process.

use crate::sys::process::PidFd;
use crate::{Pid, procfs};

/// Tells when a process has ended.
pub enum Life {
    Over,
    Watched(Pid, PidFd),
    /// Descriptors have run out.
    Polled(Pid),
}

impl Life {
    pub fn of_process(pid: Pid) -> Self {
        PidFd::open(pid).map_or(Self::Polled(pid), |handle| Self::Watched(pid, handle))
    }

    pub fn pid(&self) -> Option<Pid> {
        match *self {
            Self::Over => None,
            Self::Watched(pid, _) | Self::Polled(pid) => Some(pid),
        }
    }

    pub fn has_ended(&self) -> bool {
        match self {
            Self::Over => true,
            Self::Watched(_, handle) => handle.has_ended(),
            Self::Polled(pid) => !procfs::is_running(*pid),
        }
    }
}
