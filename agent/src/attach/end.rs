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
    endings: SignalSet,
    signals: OwnedFd,
    process: Option<PidFd>,
}

impl End {
    /// Blocks all signals, so that none ends or suspends rvtrace while a process depends on it.
    pub fn new(process: Option<PidFd>) -> io::Result<Self> {
        SignalSet::all().block_exactly();
        // `nohup` asks that a hang-up end nothing.
        let hang_up = (!signal::is_ignored(SIGHUP)).then_some(SIGHUP);
        let endings = SignalSet::of([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hang_up));
        Ok(Self { signals: endings.descriptor()?, endings, process })
    }

    /// Returns once the time is up, a signal has asked for the end, or the process has ended. It is `false` for the first.
    pub fn wait(&self, duration: Option<Duration>) -> bool {
        let sources = [self.signals.as_fd()].into_iter().chain(self.process.as_ref().map(PidFd::as_fd));
        poll::until_readable(sources, duration)
    }
}

/// The process is free by now, and one more signal may end a wait for the reader of the report.
impl Drop for End {
    fn drop(&mut self) {
        while self.endings.take().is_some() {}
        self.endings.unblock();
    }
}
