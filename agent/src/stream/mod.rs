//! The events that a spec declares, as one stream for the whole run.

mod merge;
mod outlet;
mod stacks;
mod threading;

use std::ops::Range;
use std::path::PathBuf;

use probes::EventId;

pub use outlet::{Inlet, Outlet};
pub use stacks::{CodeAddress, StackId, Stacks, TimedLock};
pub use threading::{Holding, SharedLayout, Threading};

use crate::{HeldThread, Pid, ProcessHandle, ThreadId, Tid};

/// One program in one process. Never reused in a run, as a pid is by `execve`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessKey(pub u32);

/// Nanoseconds since the run began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Elapsed(pub u64);

/// A stretch of the stream. What the program orders within a process comes in that order.
///
/// If the plan [has times](probes::Plan::has_times), so does what it orders between processes, times never go back, and
/// a process has ended before another starts with its pid. Otherwise every time is 0.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// In order.
    pub entries: Vec<Entry>,
    /// Those of all events.
    pub values: Vec<Value>,
    /// Those of all texts.
    pub text: String,
    /// Those of all [`Happening::Holding`]s.
    pub holds: Vec<Holding>,
}

/// Something that happened, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// When it happened.
    pub time: Elapsed,
    /// What happened.
    pub what: Happening,
}

/// What an [`Entry`] tells.
#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    /// A thread raised an event.
    Event {
        /// Which one. The plan has it, and it is neither `startup` nor `shutdown`.
        event: EventId,
        /// The thread's process.
        process: ProcessKey,
        /// The thread.
        tid: Tid,
        /// Where.
        stack: StackId,
        /// In [`Batch::values`]: one for each parameter.
        values: Range<u32>,
    },
    /// It comes before all else of its process. A child of `vfork` is a process too.
    Started(ProcessKey, Box<Program>),
    /// It comes after all else of its process, however that ended.
    Ended(ProcessKey),
    /// The modules of the process have changed, and these events now have sites in them. A new program begins with none.
    Sites(ProcessKey, Box<[EventId]>),
    /// It comes before the thread's first event, and again when its name has changed.
    Thread(ProcessKey, Box<Thread>),
    /// The thread has ended, so its id may be used again.
    ThreadEnded(ProcessKey, Tid),
    /// Events of the process are missing before this, and what follows is whole and is judged. So it must come after
    /// the missing ones would have, and before any entry, even a tick, that would have come after one of them. A process
    /// that outlives the run has this before its end.
    Gap(ProcessKey),
    /// A `Gap` of so many events. Nothing says whose they were, so each process that may have had them has an equal share.
    Dropped(ProcessKey, u64),
    /// Events of the process are missing, and nothing says where. It is judged no further.
    Lost(ProcessKey),
    /// The locks of the thread that raises the next entry, which is an event of a `never concurrent`.
    Holding {
        /// That event.
        event: EventId,
        /// The thread's process.
        process: ProcessKey,
        /// The thread.
        thread: ThreadId,
        /// In [`Batch::holds`], oldest first. A lock that was taken twice is there twice.
        holds: Range<u32>,
    },
    /// The order between threads changes. It comes only if the plan looks for races.
    Threading(ProcessKey, ThreadId, Threading),
    /// Resolves the addresses of the holds that follow. Likewise.
    Layout(ProcessKey, SharedLayout),
    /// The next entries, which are in the same batch, are the events of one probe. They happen unless they are refused.
    Held {
        /// Their process.
        process: ProcessKey,
        /// How many, with their holds.
        entries: u32,
        /// It waits for the verdict. `None` in a recording, which marks only those that were refused.
        thread: Option<HeldThread>,
    },
    /// It follows the start of a process, if the plan [reacts](probes::Plan::reacts) and the process is still there.
    Reachable(ProcessKey, Box<ProcessHandle>),
    /// Nothing happened until now. If the plan has times, it comes at least ten times a second.
    Tick,
}

/// What a process runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// The process.
    pub pid: Pid,
    /// The executable.
    pub path: PathBuf,
    /// How that was started.
    pub invocation: crate::Invocation,
    /// Whether it began by `fork` or `vfork`, in the middle of its parent's story.
    pub is_copy: bool,
    /// As [`Process::was_running`](crate::Process::was_running): its earlier events are not known.
    pub was_running: bool,
    /// The later threads of the process have higher ids.
    pub first_thread: ThreadId,
}

/// What is known of a thread.
#[derive(Clone, Debug, PartialEq)]
pub struct Thread {
    /// The kernel's id for it.
    pub tid: Tid,
    /// As lock events know it.
    pub id: ThreadId,
    /// Its name.
    pub name: String,
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A `str` that could not be read.
    Null,
    /// A `bool`.
    Bool(bool),
    /// A whole number of a signed type.
    Signed(i64),
    /// Any other whole number, or a pointer.
    Unsigned(u64),
    /// An `f32` or `f64`.
    Float(f64),
    /// In [`Batch::text`].
    Text(Range<u32>),
}

impl Batch {
    /// The value for a string, which it keeps.
    pub fn keep(&mut self, text: &str) -> Value {
        let start = self.text.len() as u32;
        self.text += text;
        Value::Text(start..self.text.len() as u32)
    }

    /// The place of some holds, which it keeps.
    pub fn keep_holds(&mut self, holds: impl Iterator<Item = Holding>) -> Range<u32> {
        let start = self.holds.len() as u32;
        self.holds.extend(holds);
        start..self.holds.len() as u32
    }

    /// Empties it, and keeps its room.
    pub fn clear(&mut self) {
        // An event owns nothing, and the call that would find that out takes a twentieth of its time.
        let is_event = |entry: &Entry| matches!(entry.what, Happening::Event { .. } | Happening::Holding { .. });
        if self.entries.iter().all(is_event) {
            self.entries.drain(..).for_each(std::mem::forget);
        }
        self.entries.clear();
        self.values.clear();
        self.text.clear();
        self.holds.clear();
    }

    pub(crate) fn push_from(&mut self, other: &Self, entry: &Entry) {
        let mut entry = entry.clone();
        if let Happening::Event { values, .. } = &mut entry.what {
            let first = self.values.len() as u32;
            for value in &other.values[values.start as usize..values.end as usize] {
                let value = match value {
                    Value::Text(text) => self.keep(&other.text[text.start as usize..text.end as usize]),
                    _ => value.clone(),
                };
                self.values.push(value);
            }
            *values = first..self.values.len() as u32;
        } else if let Happening::Holding { holds, .. } = &mut entry.what {
            *holds = self.keep_holds(other.holds[holds.start as usize..holds.end as usize].iter().copied());
        }
        self.entries.push(entry);
    }
}

impl Happening {
    /// The process that it is about.
    pub fn process(&self) -> Option<ProcessKey> {
        match *self {
            Self::Event { process, .. } | Self::Started(process, _) | Self::Ended(process) => Some(process),
            Self::Thread(process, _) | Self::ThreadEnded(process, _) | Self::Gap(process) => Some(process),
            Self::Sites(process, _) | Self::Dropped(process, _) | Self::Lost(process) => Some(process),
            Self::Holding { process, .. } | Self::Threading(process, ..) | Self::Layout(process, _) => Some(process),
            Self::Held { process, .. } | Self::Reachable(process, _) => Some(process),
            Self::Tick => None,
        }
    }
}
