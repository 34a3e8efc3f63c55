//! What a recording is made of. Stored recordings depend on the order of every variant and field here, so a change
//! can only add variants at the end, with a new version.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Damage;
use super::lock_events::LockEvent;
use super::threading::{Holding, Threading};
use super::waiters::{Blocked, Waiter};

/// The first thing in a recording. Items refer to events and `lock` blocks by their places here.
#[derive(Debug, Serialize, Deserialize)]
pub struct Header {
    pub events: Vec<Declaration>,
    pub locks: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    /// Each name, with its type as a spec has it.
    pub parameters: Vec<(String, Option<String>)>,
    /// Whether it has a pointcut.
    pub is_captured: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Item {
    /// An entry of the stream of events, so many nanoseconds after the one before.
    Entry(u64, Entry),
    /// A step of the process that has this number.
    Process(u32, Step),
    /// The next module, from 1.
    Module(Bytes, Identity),
    /// The next stack, from 1. A frame is a module, or 0, and an address.
    Stack(Vec<(u32, u64)>),
    Probed {
        module: u32,
        functions: u32,
        variables: u32,
        system_calls: bool,
        events: Vec<u32>,
    },
    Unprobed {
        module: Bytes,
        function: String,
        reason: String,
        cure: String,
        events: Vec<u32>,
    },
    /// A message and its help.
    LockCaveat(String, Option<String>),
    Caveat(String, Option<String>),
    Remark(String, Option<String>),
    /// The run has ended, and nothing is missing.
    End,
    /// The run has a profile of the waits and holds of over so many nanoseconds.
    Profiled(u64),
    /// How the program was started whose start, or attachment, is the next item of either kind.
    Invocation {
        command: String,
        is_first: bool,
        is_passed_over: bool,
    },
    /// The probes of these events stop here, and perhaps those of locks. Shares are of the program's own time.
    Shed {
        events: Vec<u32>,
        locks: bool,
        share: f64,
        budget: f64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    /// The item is followed by a [`Value`] for each parameter.
    Event {
        event: u32,
        process: u32,
        tid: i32,
        stack: u32,
    },
    Started {
        process: u32,
        pid: i32,
        program: Bytes,
        /// Whether it began by `fork` or `vfork`.
        is_copy: bool,
        first_thread: u32,
    },
    Ended {
        process: u32,
    },
    Thread {
        process: u32,
        tid: i32,
        id: u32,
        name: String,
    },
    ThreadEnded {
        process: u32,
        tid: i32,
    },
    Lost {
        process: u32,
    },
    Tick,
    /// The events that have sites in the process, now that its modules have changed.
    Sites {
        process: u32,
        events: Vec<u32>,
    },
    /// `Started`, for a process that was running before the recording began.
    Attached {
        process: u32,
        pid: i32,
        program: Bytes,
        is_copy: bool,
        first_thread: u32,
    },
    Gap {
        process: u32,
    },
    /// The locks of the thread that raises the next entry, which is this event.
    Holding {
        event: u32,
        process: u32,
        thread: u32,
        holds: Vec<Holding>,
    },
    Threading {
        process: u32,
        thread: u32,
        threading: Threading,
    },
    Layout {
        process: u32,
        layout: Vec<Loaded>,
    },
    /// `Event`, for one that was refused and has not happened.
    Refused {
        event: u32,
        process: u32,
        tid: i32,
        stack: u32,
    },
    /// `Gap`, with how many events are missing.
    Dropped {
        process: u32,
        events: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(&'a str),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Step {
    Started {
        pid: i32,
        program: Bytes,
        layout: Vec<Loaded>,
    },
    Layout(Vec<Loaded>),
    /// A thread's event.
    Event(u32, LockEvent, Asides),
    CaughtUp(Asides),
    /// `Counted`, as versions 1 and 2 have it.
    Ended {
        acquisitions: u64,
        lost: u64,
        asides: Asides,
    },
    /// `Started`, for a process that was running before the recording began.
    Attached {
        pid: i32,
        program: Bytes,
        layout: Vec<Loaded>,
    },
    /// `Hang`, as version 2 has it.
    Deadlock(Vec<Waiter>),
    /// Threads that wait for each other in a circle. Some may be of other processes.
    Hang(Vec<Blocked>),
    /// A function in which a thread waited on a futex that nothing accounts for.
    UnwatchedWait(String),
    /// `Ended`, with the acquisitions of each kind of lock.
    Counted {
        acquisitions: Vec<u64>,
        lost: u64,
        asides: Asides,
    },
}

/// A module, its bias, and the start and end of its addresses.
pub type Loaded = (u32, u64, u64, u64);

/// Whether the lock analysis searched for long cycles during a step, and the names of threads that it looked up.
pub type Asides = (bool, Vec<(u32, String)>);

/// What tells a file from others that have had its path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Identity {
    BuildId(Vec<u8>),
    /// Its size, and the seconds and nanoseconds of its last change.
    Stamp(u64, i64, i64),
    Unknown,
}

/// A path, which need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bytes(Vec<u8>);

impl From<&Path> for Bytes {
    fn from(path: &Path) -> Self {
        Self(path.as_os_str().as_bytes().into())
    }
}

impl Bytes {
    pub fn path(&self) -> Result<PathBuf, Damage> {
        let is_possible = self.0.len() <= 2 * libc::PATH_MAX as usize;
        is_possible.then(|| OsStr::from_bytes(&self.0).into()).ok_or("it has a path that is too long")
    }
}
