//! What a lookout finds, and what can be done about it.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Inspector, core_file};
use crate::sys::process::PidFd;
use crate::{Layout, Pid, Tid};

/// Threads that will never go on.
pub struct Deadlock {
    /// Each waits for the next, and the last for the first. The first is of the process whose lookout found them.
    pub waiters: Vec<Waiter>,
    /// Their processes, each once.
    pub processes: Vec<HungProcess>,
}

/// A thread of a deadlock.
#[derive(Clone, Debug)]
pub struct Waiter {
    /// Its process.
    pub pid: Pid,
    /// Resolves the addresses of that process.
    pub layout: Arc<Layout>,
    /// The kernel's id for it.
    pub tid: Tid,
    /// The id that it knows itself by, which differs in a pid namespace.
    pub own_id: Tid,
    /// Its place among the threads of its process, from 1 for the oldest.
    pub rank: u32,
    /// Its name.
    pub name: Option<String>,
    /// What it waits for.
    pub awaits: Awaited,
    /// Why it does not get that.
    pub blocker: Blocker,
    /// Where it waits, as in [`Stack`](crate::Stack).
    pub stack: Vec<u64>,
}

/// What a thread waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A lock in memory.
    Lock {
        /// Its address.
        address: u64,
        /// The name of its `lock` block.
        kind: Arc<str>,
        /// Whether it is wanted for reading.
        shared: bool,
    },
    /// The lock of a file.
    File {
        /// The file.
        path: PathBuf,
        /// Whether it is wanted for reading.
        shared: bool,
    },
    /// The end of the next thread.
    End,
    /// The other threads, at the barrier with this address.
    Barrier(u64),
    /// A priority-inheriting mutex, which the kernel has refused it as a deadlock. Which one is not known.
    Refused,
}

/// What keeps a thread from the lock that it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    /// The next thread of the circle, which took the lock in this way if that is known.
    Next(Option<Taking>),
    /// The next thread, which waits for the same lock as a writer and goes first.
    Writer,
    /// An owner that has ended or was not copied by a fork. No thread is next.
    Gone(Option<Taking>),
}

/// How a lock was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taking {
    /// An address inside the call, in the process of the thread that made it.
    pub site: u64,
    /// Whether it was taken for reading.
    pub shared: bool,
}

/// A process that has a thread in a deadlock. It is held by a descriptor, so no later one with its pid is hit.
pub struct HungProcess {
    /// Its id.
    pub pid: Pid,
    pub(super) handle: io::Result<PidFd>,
    pub(super) inspector: Option<Inspector>,
}

impl HungProcess {
    /// Ends it with `SIGKILL`.
    pub fn kill(&self) -> io::Result<()> {
        self.handle()?.kill()
    }

    /// Writes its memory and the registers of its threads as an ELF core file. It is stopped meanwhile.
    pub fn write_core(&self, file: &File) -> io::Result<()> {
        let gone = || io::Error::from_raw_os_error(libc::ESRCH);
        let (handle, inspector) = (self.handle()?, self.inspector.as_ref().filter(|_| !self.has_ended()));
        let (pid, file, handle) = (self.pid, file.try_clone()?, handle.try_clone()?);
        inspector.ok_or_else(gone)?.while_stopped(pid, None, move |threads| match handle.has_ended() {
            true => Err(gone()),
            false => core_file::write(&file, pid, threads),
        })?
    }

    fn has_ended(&self) -> bool {
        self.handle.as_ref().is_ok_and(PidFd::has_ended)
    }

    fn handle(&self) -> io::Result<&PidFd> {
        self.handle.as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}
