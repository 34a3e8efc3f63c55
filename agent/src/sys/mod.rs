//! The system calls that `std` has no words for. All of the agent's `unsafe` code is here.

#![expect(unsafe_code, reason = "it wraps system calls")]

pub mod bpf;
pub mod child;
pub mod clock;
pub mod command;
pub mod futex;
pub mod inherited;
pub mod nudge;
pub mod poll;
pub mod process;
pub mod ptrace;
pub mod shared;
pub mod signal;
pub mod split;
pub mod taster;
pub mod terminal;
pub mod trial;

use std::io;
use std::time::Duration;

fn check<T: Into<i64> + Copy>(result: T) -> io::Result<T> {
    if result.into() == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Some calls are interrupted even with all signals blocked, when the process is stopped and continued.
fn retry<T: Into<i64> + Copy>(mut call: impl FnMut() -> T) -> io::Result<T> {
    loop {
        match check(call()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn timespec(duration: Duration) -> libc::timespec {
    libc::timespec { tv_sec: duration.as_secs() as _, tv_nsec: duration.subsec_nanos().into() }
}
