//! Keeps an attachment to a process apart from its `execve` calls.
//!
//! A task has room for one tracer. Worse, seizing waits for an `execve` in the process to end, which in turn waits for
//! the tracer to reap the threads that it has seized already.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::Pid;
use crate::error::Unwatchable;
use crate::mutex::lock;

/// A process may be stopped on its way to an `execve`.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shared,
    Exclusive,
}

#[derive(Default)]
pub struct Claims {
    held: Mutex<Vec<(Pid, Mode)>>,
    released: Condvar,
}

pub struct Claim<'a>(&'a Claims, (Pid, Mode));

impl Claims {
    pub fn shared(&self, pid: Pid) -> Claim<'_> {
        let held = self.released.wait_while(self.held(), |held| held.contains(&(pid, Mode::Exclusive)));
        held.unwrap_or_else(PoisonError::into_inner).push((pid, Mode::Shared));
        Claim(self, (pid, Mode::Shared))
    }

    pub fn exclusive(&self, pid: Pid) -> Result<Claim<'_>, Unwatchable> {
        let is_held = |held: &mut Vec<(Pid, Mode)>| held.iter().any(|claim| claim.0 == pid);
        let waited = self.released.wait_timeout_while(self.held(), PATIENCE, is_held);
        let (mut held, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        if waited.timed_out() {
            return Err(Unwatchable::Ptrace(io::Error::from_raw_os_error(libc::EBUSY)));
        }
        held.push((pid, Mode::Exclusive));
        Ok(Claim(self, (pid, Mode::Exclusive)))
    }

    fn held(&self) -> MutexGuard<'_, Vec<(Pid, Mode)>> {
        lock(&self.held)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut held = self.0.held();
        if let Some(index) = held.iter().position(|&claim| claim == self.1) {
            held.swap_remove(index);
        }
        self.0.released.notify_all();
    }
}
