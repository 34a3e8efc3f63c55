//! What the stream tells of threads and their locks, if [the plan looks for races](probes::Plan::looks_for_races).

use std::sync::Arc;

use crate::{Event, Held, Layout, ThreadId};

/// Something that a thread does which bears on its order with others. Each is as in [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Event` says it all")]
pub enum Threading {
    Spawned { child: ThreadId },
    Ended { handle: u64 },
    Joined { handle: u64 },
    Arrived { barrier: u64 },
    Departed { barrier: u64 },
    HeldFromBefore,
    Gap,
}

/// A lock that a thread holds at an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holding {
    /// The lock.
    pub held: Held,
    /// Whether the thread has kept it since an earlier event that came with its locks.
    pub is_continued: bool,
}

/// The modules of a process. Two are equal only if they are one.
#[derive(Clone, Debug)]
pub struct SharedLayout(pub Arc<Layout>);

impl PartialEq for SharedLayout {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Threading {
    /// `None` for an event that has no such bearing.
    pub fn of(event: Event<'_>) -> Option<Self> {
        Some(match event {
            Event::Spawned { child } => Self::Spawned { child },
            Event::ThreadEnded { handle, .. } => Self::Ended { handle },
            Event::Joined { handle } => Self::Joined { handle },
            Event::Arrived { barrier } => Self::Arrived { barrier },
            Event::Departed { barrier } => Self::Departed { barrier },
            Event::HeldFromBefore => Self::HeldFromBefore,
            Event::Gap => Self::Gap,
            _ => return None,
        })
    }
}
