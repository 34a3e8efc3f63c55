//! Signals, which the agent blocks and takes one by one.

use std::io;
use std::mem::zeroed;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::{from_ref, null, null_mut};
use std::time::Duration;

use super::{check, retry, timespec};
use crate::Pid;

/// A signal's number.
pub type Signal = libc::c_int;

#[derive(Clone, Copy)]
pub struct SignalSet(libc::sigset_t);

/// A signal that has arrived.
pub struct Received {
    pub signal: Signal,
    /// `None` if it came from the kernel, as the terminal's do.
    pub sender: Option<Pid>,
}

impl SignalSet {
    pub fn all() -> Self {
        // SAFETY: zeros are a valid set.
        unsafe {
            let mut set = zeroed();
            libc::sigfillset(&raw mut set);
            Self(set)
        }
    }

    pub fn only(signal: Signal) -> Self {
        Self::of([signal])
    }

    pub fn of(signals: impl IntoIterator<Item = Signal>) -> Self {
        // SAFETY: zeros are the empty set.
        unsafe {
            let mut set = zeroed();
            signals.into_iter().for_each(|signal| _ = libc::sigaddset(&raw mut set, signal));
            Self(set)
        }
    }

    /// Makes this the calling thread's mask, and returns the one that it had.
    pub fn block_exactly(self) -> Self {
        self.change_mask(libc::SIG_SETMASK)
    }

    /// Lets these signals reach the calling thread, and returns the mask that it had.
    pub fn unblock(self) -> Self {
        self.change_mask(libc::SIG_UNBLOCK)
    }

    fn change_mask(self, how: libc::c_int) -> Self {
        let mut before = Self::only(libc::SIGKILL);
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(how, &raw const self.0, &raw mut before.0) };
        before
    }

    /// Waits for one of these signals, which must be blocked.
    pub fn wait(self, most: Option<Duration>) -> Option<Received> {
        let timeout = most.map(timespec);
        let timeout = timeout.as_ref().map_or(null(), from_ref);
        // SAFETY: zeros are a valid `siginfo_t`, and it has a pid if a process sent the signal.
        unsafe {
            let mut info: libc::siginfo_t = zeroed();
            let signal = retry(|| libc::sigtimedwait(&raw const self.0, &raw mut info, timeout)).ok()?;
            let is_sent = matches!(info.si_code, libc::SI_USER | libc::SI_QUEUE | libc::SI_TKILL);
            Some(Received { signal, sender: is_sent.then(|| Pid(info.si_pid())) })
        }
    }

    /// A descriptor that is readable while one of these signals, which must be blocked, is pending.
    pub fn descriptor(self) -> io::Result<OwnedFd> {
        // SAFETY: the set is valid, and the descriptor is new.
        unsafe { check(libc::signalfd(-1, &raw const self.0, libc::SFD_CLOEXEC)).map(|fd| OwnedFd::from_raw_fd(fd)) }
    }

    /// Takes one of these signals, if one is pending.
    pub fn take(self) -> Option<Received> {
        self.wait(Some(Duration::ZERO))
    }
}

pub fn send(pid: Pid, signal: Signal) {
    // SAFETY: it touches no memory.
    unsafe { libc::kill(pid.0, signal) };
}

pub fn is_ignored(signal: Signal) -> bool {
    // SAFETY: zeros are a valid `sigaction`.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Has a signal ignored, or else gives it its default action.
pub fn set_ignored(signal: Signal, ignored: bool) {
    // SAFETY: neither is a handler.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = if ignored { libc::SIG_IGN } else { libc::SIG_DFL };
        libc::sigaction(signal, &raw const action, null_mut());
    }
}

/// Lets a signal do to this process what it does by default. It returns if that is to stop, once continued.
pub fn suffer(signal: Signal) {
    set_ignored(signal, false);
    // SAFETY: no handler runs.
    unsafe { libc::raise(signal) };
    SignalSet::only(signal).unblock().block_exactly();
}
