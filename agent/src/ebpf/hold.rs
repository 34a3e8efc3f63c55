//! Holds a thread that has made a request, and follows it through the system call that it is about to make.
//!
//! The thread waits in its probe until it is traced and interrupted, and so stops before its next instruction but one. No
//! signal is sent, and if the agent dies the kernel lets it go.

use std::io;

use crate::Pid;
use crate::sys::nudge;
use crate::sys::ptrace::{Stop, Tracee, Until};
use crate::sys::signal::Signal;

/// A task that makes this many system calls has left the one that it asked about through a signal handler.
const MOST_STOPS: usize = 10_000;
/// The kernel's word for a call that it will make again after a signal.
const RESTARTS: i64 = -513;

/// It is let go when this is dropped.
pub struct Held {
    pub tracee: Tracee,
    /// The one that it was about to receive.
    signal: Signal,
}

impl Held {
    /// `release` ends the thread's wait, and says whether it was still waiting. `None` if it was not.
    pub fn new(tracee: Tracee, release: impl FnOnce() -> bool) -> io::Result<Option<Self>> {
        tracee.interrupt()?;
        let (was_waiting, mut held) = (release(), Self { tracee, signal: 0 });
        held.wait(None).map(|_| was_waiting.then_some(held))
    }

    fn wait(&mut self, task: Option<Pid>) -> io::Result<Stop> {
        let stop = self.tracee.take_stop(task)?;
        self.signal = if let Stop::Signal(signal) = stop { signal } else { 0 };
        Ok(stop)
    }

    /// Runs it until one of some system calls has an effect, which is returned, or has failed. `task` is `None`
    /// if its id may change. A stop of its process is put off until it is let go, since its parent could not see that.
    fn run_through(&mut self, calls: &[i64], task: Option<Pid>) -> io::Result<Option<Stop>> {
        for _ in 0..MOST_STOPS {
            self.tracee.resume(Until::SystemCall, self.signal)?;
            let stop = self.wait(task)?;
            let registers = self.tracee.registers()?;
            let is_under_way = [-i64::from(libc::ENOSYS), RESTARTS].contains(&(registers.rax as i64));
            match stop {
                Stop::Exec | Stop::Spawn => return Ok(Some(stop)),
                Stop::SystemCall if calls.contains(&(registers.orig_rax as i64)) && !is_under_way => break,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Lets it go, and gives the child, which has yet to run.
    pub fn through_fork(mut self) -> io::Result<Option<Self>> {
        let calls = [libc::SYS_clone, libc::SYS_clone3, libc::SYS_fork, libc::SYS_vfork];
        if self.run_through(&calls, Some(self.tracee.pid()))? != Some(Stop::Spawn) {
            return Ok(None);
        }
        let mut child = Self { tracee: Tracee(self.tracee.other_task()?), signal: 0 };
        drop(self);
        child.wait(Some(child.tracee.pid())).map(|_| Some(child))
    }

    /// Whether it is now at the start of another program.
    pub fn through_exec(&mut self) -> io::Result<bool> {
        Ok(self.run_through(&[libc::SYS_execve, libc::SYS_execveat], None)? == Some(Stop::Exec))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.tracee.detach(self.signal);
        // No signal tells of a stop that takes hold again.
        nudge::main_thread();
    }
}
