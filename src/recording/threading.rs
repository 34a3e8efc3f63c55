//! What a recording has for races. As in `items`, the order of variants and fields is fixed.

use agent::{Held, Lock, ThreadId};
use probes::LockKind;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Threading {
    Spawned { child: u32 },
    Ended { handle: u64 },
    Joined { handle: u64 },
    Arrived { barrier: u64 },
    Departed { barrier: u64 },
    HeldFromBefore,
    Gap,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Holding {
    address: u64,
    stamp: u32,
    kind: u16,
    shared: bool,
    site: u64,
    is_continued: bool,
}

impl From<agent::Threading> for Threading {
    fn from(threading: agent::Threading) -> Self {
        match threading {
            agent::Threading::Spawned { child } => Self::Spawned { child: child.0 },
            agent::Threading::Ended { handle } => Self::Ended { handle },
            agent::Threading::Joined { handle } => Self::Joined { handle },
            agent::Threading::Arrived { barrier } => Self::Arrived { barrier },
            agent::Threading::Departed { barrier } => Self::Departed { barrier },
            agent::Threading::HeldFromBefore => Self::HeldFromBefore,
            agent::Threading::Gap => Self::Gap,
        }
    }
}

impl From<Threading> for agent::Threading {
    fn from(threading: Threading) -> Self {
        match threading {
            Threading::Spawned { child } => Self::Spawned { child: ThreadId(child) },
            Threading::Ended { handle } => Self::Ended { handle },
            Threading::Joined { handle } => Self::Joined { handle },
            Threading::Arrived { barrier } => Self::Arrived { barrier },
            Threading::Departed { barrier } => Self::Departed { barrier },
            Threading::HeldFromBefore => Self::HeldFromBefore,
            Threading::Gap => Self::Gap,
        }
    }
}

impl From<&agent::Holding> for Holding {
    fn from(&agent::Holding { held, is_continued }: &agent::Holding) -> Self {
        let Lock { address, stamp, kind } = held.lock;
        Self { address, stamp, kind: kind.0, shared: held.shared, site: held.site, is_continued }
    }
}

impl Holding {
    /// `None` if its recorded kind has no match in `kinds`.
    pub fn restore(self, kinds: &[Option<LockKind>]) -> Option<agent::Holding> {
        let Self { address, stamp, kind, shared, site, is_continued } = self;
        let lock = Lock { address, stamp, kind: (*kinds.get(usize::from(kind))?)? };
        Some(agent::Holding { held: Held { lock, shared, site }, is_continued })
    }
}
