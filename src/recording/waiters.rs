//! The threads of a deadlock as a recording has them. As in `items`, the order of variants and fields is fixed.

use agent::Tid;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Waiter {
    tid: i32,
    own_id: i32,
    rank: u32,
    name: Option<String>,
    awaits: Awaited,
    stack: Vec<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
enum Awaited {
    Mutex(u64),
    Rwlock(u64, bool),
    End,
    Refused,
    Orphan(u64),
}

impl From<agent::Waiter> for Waiter {
    fn from(agent::Waiter { tid, own_id, rank, name, awaits, stack }: agent::Waiter) -> Self {
        let awaits = match awaits {
            agent::Awaited::Mutex(address) => Awaited::Mutex(address),
            agent::Awaited::Rwlock { address, shared } => Awaited::Rwlock(address, shared),
            agent::Awaited::End => Awaited::End,
            agent::Awaited::Refused => Awaited::Refused,
            agent::Awaited::Orphan(address) => Awaited::Orphan(address),
        };
        Self { tid: tid.0, own_id: own_id.0, rank, name, awaits, stack }
    }
}

impl From<Waiter> for agent::Waiter {
    fn from(Waiter { tid, own_id, rank, name, awaits, stack }: Waiter) -> Self {
        let awaits = match awaits {
            Awaited::Mutex(address) => agent::Awaited::Mutex(address),
            Awaited::Rwlock(address, shared) => agent::Awaited::Rwlock { address, shared },
            Awaited::End => agent::Awaited::End,
            Awaited::Refused => agent::Awaited::Refused,
            Awaited::Orphan(address) => agent::Awaited::Orphan(address),
        };
        Self { tid: Tid(tid), own_id: Tid(own_id), rank, name, awaits, stack }
    }
}
