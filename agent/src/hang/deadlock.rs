//! What a lookout finds.

use std::path::PathBuf;
use std::sync::Arc;

use super::ProcessHandle;
use crate::{Layout, Pid, Tid};

/// Threads that will never go on.
pub struct Deadlock {
    /// Each waits for the next, and the last for the first. The first is of the process whose lookout found them.
    pub waiters: Vec<Waiter>,
    /// Their processes, each once.
    pub processes: Vec<ProcessHandle>,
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
