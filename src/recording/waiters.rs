//! The threads of a deadlock as a recording has them. As in `items`, the order of variants and fields is fixed.

use std::sync::Arc;

use agent::{Layout, Pid, Taking, Tid};
use serde::{Deserialize, Serialize};

use super::Damage;
use super::items::Bytes;

/// As version 2 has it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Waiter {
    tid: i32,
    own_id: i32,
    rank: u32,
    name: Option<String>,
    awaits: Awaited,
    stack: Vec<u64>,
}

/// With its process, and what stands in its way.
#[derive(Debug, Serialize, Deserialize)]
pub struct Blocked {
    waiter: Waiter,
    pub pid: i32,
    blocker: Blocker,
}

#[derive(Debug, Serialize, Deserialize)]
enum Awaited {
    Mutex(u64),
    Rwlock(u64, bool),
    End,
    Refused,
    Orphan(u64),
    /// Its address and the name of its block, and whether it is wanted for reading.
    Lock(u64, String, bool),
    File(Bytes, bool),
    Barrier(u64),
}

/// A taking is a site, and whether it was for reading.
#[derive(Debug, Serialize, Deserialize)]
enum Blocker {
    Next(Option<(u64, bool)>),
    Writer,
    Gone(Option<(u64, bool)>),
}

impl Waiter {
    pub fn of_process(self, pid: Pid) -> Blocked {
        let blocker = if let Awaited::Orphan(_) = self.awaits { Blocker::Gone(None) } else { Blocker::Next(None) };
        Blocked { waiter: self, pid: pid.0, blocker }
    }
}

impl From<agent::Waiter> for Blocked {
    fn from(agent::Waiter { pid, tid, own_id, rank, name, awaits, blocker, stack, .. }: agent::Waiter) -> Self {
        let awaits = match awaits {
            agent::Awaited::Lock { address, kind, shared } => Awaited::Lock(address, kind.to_string(), shared),
            agent::Awaited::File { path, shared } => Awaited::File(path.as_path().into(), shared),
            agent::Awaited::End => Awaited::End,
            agent::Awaited::Barrier(address) => Awaited::Barrier(address),
            agent::Awaited::Refused => Awaited::Refused,
        };
        let stored = |Taking { site, shared }| (site, shared);
        let blocker = match blocker {
            agent::Blocker::Next(taking) => Blocker::Next(taking.map(stored)),
            agent::Blocker::Writer => Blocker::Writer,
            agent::Blocker::Gone(taking) => Blocker::Gone(taking.map(stored)),
        };
        Self { waiter: Waiter { tid: tid.0, own_id: own_id.0, rank, name, awaits, stack }, pid: pid.0, blocker }
    }
}

impl Blocked {
    pub fn restore(self, layout: Arc<Layout>) -> Result<agent::Waiter, Damage> {
        let Self { waiter: Waiter { tid, own_id, rank, name, awaits, stack }, pid, blocker } = self;
        let lock = |address, kind: &str, shared| agent::Awaited::Lock { address, kind: kind.into(), shared };
        let awaits = match awaits {
            Awaited::Mutex(address) | Awaited::Orphan(address) => lock(address, "mutex", false),
            Awaited::Rwlock(address, shared) => lock(address, "rwlock", shared),
            Awaited::Lock(address, kind, shared) => lock(address, &kind, shared),
            Awaited::File(path, shared) => agent::Awaited::File { path: path.path()?, shared },
            Awaited::End => agent::Awaited::End,
            Awaited::Barrier(address) => agent::Awaited::Barrier(address),
            Awaited::Refused => agent::Awaited::Refused,
        };
        let restored = |(site, shared)| Taking { site, shared };
        let blocker = match blocker {
            Blocker::Next(taking) => agent::Blocker::Next(taking.map(restored)),
            Blocker::Writer => agent::Blocker::Writer,
            Blocker::Gone(taking) => agent::Blocker::Gone(taking.map(restored)),
        };
        let (pid, tid, own_id) = (Pid(pid), Tid(tid), Tid(own_id));
        Ok(agent::Waiter { pid, layout, tid, own_id, rank, name, awaits, blocker, stack })
    }
}
