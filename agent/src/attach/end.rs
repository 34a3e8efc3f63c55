//! Waits for the end of an attachment.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::sys::poll;
use crate::sys::process::PidFd;
use crate::sys::signal::{self, SignalSet};

/// What can end an attachment early.
pub struct End {
    signals: OwnedFd,
    process: Option<PidFd>,
}

impl End {
    /// Blocks all signals, so that none ends or suspends rvtrace while a process depends on it.
    pub fn new(process: Option<PidFd>) -> io::Result<Self> {
        SignalSet::all().block_exactly();
        // `nohup` asks that a hang-up end nothing.
        let hang_up = (!signal::is_ignored(SIGHUP)).then_some(SIGHUP);
        let signals = SignalSet::of([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hang_up)).descriptor()?;
        Ok(Self { signals, process })
    }

    /// Returns once the time is up, a signal has asked for the end, or the process has ended. It is `false` for the first.
    pub fn wait(&self, duration: Option<Duration>) -> bool {
        let sources = [self.signals.as_fd()].into_iter().chain(self.process.as_ref().map(PidFd::as_fd));
        poll::until_readable(sources, duration)
    }
}
