//! The events of threads and locks as a recording has them. As in `items`, the order of variants and fields is fixed.

use agent::{Event, Misuse, Pid, SharedMapping, ThreadId, Tid};
use foldhash::HashSet;
use probes::{LockKind, Period};
use serde::{Deserialize, Serialize};

/// An address, a stamp and a `lock` block.
type Lock = (u64, u32, u16);
/// A lock, whether it is shared, and its site.
type Held = (Lock, bool, u64);

#[derive(Debug, Serialize, Deserialize)]
pub enum LockEvent {
    Spawned { child: u32 },
    ThreadStarted { tid: i32 },
    ThreadNamed(Vec<u8>),
    ThreadEnded { handle: u64, held: Vec<Held> },
    Joined { handle: u64 },
    Arrived { barrier: u64 },
    Departed { barrier: u64 },
    Dependency { wanted: Held, held: Vec<Held>, stack: Vec<u64> },
    LockCreated { address: u64, kind: u16, site: u64 },
    LockDestroyed { address: u64, kind: u16 },
    Misuse { is_destroyed: bool, lock: Lock, holder: Option<(u32, u64)>, stack: Vec<u64> },
    Gap,
    HeldFromBefore,
    Timed { is_wait: bool, nanoseconds: u64, held: Held, stack: Vec<u64> },
    Queued { wanted: Held, held: Vec<Held>, stack: Vec<u64> },
    Forking { ticket: u64 },
    Forked { ticket: u64, child: i32, known_as: i32 },
    Awaited { child: i32 },
    FileNamed { file: u32, path: Vec<u8> },
    Remapped,
    Shares { start: u64, end: u64, offset: u64, file: [u64; 2], path: Vec<u8> },
}

impl From<Event<'_>> for LockEvent {
    fn from(event: Event<'_>) -> Self {
        let stored = |lock: agent::Lock| (lock.address, lock.stamp, lock.kind.0);
        let one = |held: &agent::Held| (stored(held.lock), held.shared, held.site);
        match event {
            Event::Spawned { child } => Self::Spawned { child: child.0 },
            Event::ThreadStarted { tid } => Self::ThreadStarted { tid: tid.0 },
            Event::ThreadNamed(name) => Self::ThreadNamed(name.into()),
            Event::ThreadEnded { handle, held } => Self::ThreadEnded { handle, held: held.iter().map(one).collect() },
            Event::Joined { handle } => Self::Joined { handle },
            Event::Arrived { barrier } => Self::Arrived { barrier },
            Event::Departed { barrier } => Self::Departed { barrier },
            Event::Dependency { wanted, held, stack } => {
                Self::Dependency { wanted: one(&wanted), held: held.iter().map(one).collect(), stack: stack.into() }
            }
            Event::LockCreated { address, kind, site } => Self::LockCreated { address, kind: kind.0, site },
            Event::LockDestroyed { address, kind } => Self::LockDestroyed { address, kind: kind.0 },
            Event::Misuse { misuse, lock, holder, stack } => Self::Misuse {
                is_destroyed: misuse == Misuse::DestroyLocked,
                lock: stored(lock),
                holder: holder.map(|(thread, site)| (thread.0, site)),
                stack: stack.into(),
            },
            Event::Gap => Self::Gap,
            Event::HeldFromBefore => Self::HeldFromBefore,
            Event::Timed { period, nanoseconds, held, stack } => {
                Self::Timed { is_wait: period == Period::Wait, nanoseconds, held: one(&held), stack: stack.into() }
            }
            Event::Queued { wanted, held, stack } => {
                Self::Queued { wanted: one(&wanted), held: held.iter().map(one).collect(), stack: stack.into() }
            }
            Event::Forking { ticket } => Self::Forking { ticket },
            Event::Forked { ticket, child, known_as } => Self::Forked { ticket, child: child.0, known_as: known_as.0 },
            Event::Awaited { child } => Self::Awaited { child: child.0 },
            Event::FileNamed { file, path } => Self::FileNamed { file, path: path.into() },
            Event::Remapped => Self::Remapped,
            Event::Shares(SharedMapping { start, end, offset, file, path }) => {
                Self::Shares { start, end, offset, file, path: path.into() }
            }
        }
    }
}

impl LockEvent {
    /// The event without the locks whose recorded kinds have no match in `kinds`; `None` if that leaves nothing of it.
    pub fn restore<'a>(&'a self, kinds: &[Option<LockKind>], room: &'a mut Vec<agent::Held>) -> Option<Event<'a>> {
        let known = |kind: u16| *kinds.get(usize::from(kind))?;
        let restored = |(address, stamp, kind): Lock| Some(agent::Lock { address, stamp, kind: known(kind)? });
        let one = |&(lock, shared, site): &Held| Some(agent::Held { lock: restored(lock)?, shared, site });
        // The analysis counts on each lock being there once.
        let all = |held: &[Held], wanted: Option<agent::Held>| {
            let place = |held: &agent::Held| (held.lock.address, held.lock.kind);
            let mut seen = HashSet::from_iter(wanted.iter().map(place));
            let room = room;
            *room = held.iter().filter_map(one).filter(|held| seen.insert(place(held))).collect();
            &room[..]
        };
        Some(match *self {
            Self::Spawned { child } => Event::Spawned { child: ThreadId(child) },
            Self::ThreadStarted { tid } => Event::ThreadStarted { tid: Tid(tid) },
            Self::ThreadNamed(ref name) => Event::ThreadNamed(name),
            Self::ThreadEnded { handle, ref held } => Event::ThreadEnded { handle, held: all(held, None) },
            Self::Joined { handle } => Event::Joined { handle },
            Self::Arrived { barrier } => Event::Arrived { barrier },
            Self::Departed { barrier } => Event::Departed { barrier },
            Self::Dependency { ref wanted, ref held, ref stack } => {
                let wanted = one(wanted)?;
                Event::Dependency {
                    wanted,
                    held: Some(all(held, Some(wanted))).filter(|held| !held.is_empty())?,
                    stack,
                }
            }
            Self::LockCreated { address, kind, site } => Event::LockCreated { address, kind: known(kind)?, site },
            Self::LockDestroyed { address, kind } => Event::LockDestroyed { address, kind: known(kind)? },
            Self::Misuse { is_destroyed, lock, holder, ref stack } => Event::Misuse {
                misuse: if is_destroyed { Misuse::DestroyLocked } else { Misuse::UnlockUnowned },
                lock: restored(lock)?,
                holder: holder.map(|(thread, site)| (ThreadId(thread), site)),
                stack,
            },
            Self::Gap => Event::Gap,
            Self::HeldFromBefore => Event::HeldFromBefore,
            Self::Timed { is_wait, nanoseconds, ref held, ref stack } => {
                let period = if is_wait { Period::Wait } else { Period::Hold };
                Event::Timed { period, nanoseconds, held: one(held)?, stack }
            }
            Self::Queued { ref wanted, ref held, ref stack } => {
                Event::Queued { wanted: one(wanted)?, held: all(held, None), stack }
            }
            Self::Forking { ticket } => Event::Forking { ticket },
            Self::Forked { ticket, child, known_as } => {
                Event::Forked { ticket, child: Pid(child), known_as: Pid(known_as) }
            }
            Self::Awaited { child } => Event::Awaited { child: Pid(child) },
            Self::FileNamed { file, ref path } => Event::FileNamed { file, path },
            Self::Remapped => Event::Remapped,
            Self::Shares { start, end, offset, file, ref path } => {
                Event::Shares(SharedMapping { start, end, offset, file, path })
            }
        })
    }
}
