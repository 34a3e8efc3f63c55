//! The controlling terminal's foreground.

use std::fs::File;
use std::os::fd::AsRawFd;

use crate::Pid;

pub struct Terminal(File);

impl Terminal {
    pub fn open() -> Option<Self> {
        File::open("/dev/tty").ok().map(Self)
    }

    pub fn is_with(&self, process: Pid) -> bool {
        // SAFETY: they only ask.
        unsafe { libc::tcgetpgrp(self.0.as_raw_fd()) == libc::getpgid(process.0) }
    }

    pub fn give_to(&self, process: Pid) {
        // SAFETY: they touch no memory.
        unsafe { libc::tcsetpgrp(self.0.as_raw_fd(), libc::getpgid(process.0)) };
    }
}
