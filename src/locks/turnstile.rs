//! Read-write locks at which writers go first.
//!
//! Such a lock is two in a graph. A writer holds a *turnstile* while it waits for the lock itself, and a reader has to get
//! through that turnstile. So a reader waits for a writer that waits for another reader, or for the same one.

use lock_graph::{Cycle, Dependency, Graph, Hold, Place};

/// No kind of lock has this bit.
const MARK: u16 = 1 << 15;

pub fn of(lock: Place) -> Place {
    Place { kind: lock.kind | MARK, ..lock }
}

/// The lock of a turnstile, or else the lock itself.
pub fn lock_of(place: Place) -> Place {
    Place { kind: place.kind & !MARK, ..place }
}

/// The dependency that a wait for such a lock makes at its turnstile. `held` may be empty, or have the wanted lock.
pub fn dependency<'a>(wait: Dependency<'a>, room: &'a mut Vec<Hold>) -> Dependency<'a> {
    let turnstile = Hold { place: of(wait.wanted.place), ..wait.wanted };
    if wait.wanted.shared {
        return Dependency { wanted: turnstile, ..wait };
    }
    *room = [wait.held, &[turnstile]].concat();
    Dependency { held: room, ..wait }
}

/// Ends a lock, with its turnstile if it has one.
pub fn end(graph: &mut Graph, lock: Place) {
    graph.lock_destroyed(lock);
    graph.lock_destroyed(of(lock));
}

/// False if a writer at a turnstile waits for another writer, as the reader behind it would without it.
pub fn is_news(Cycle { steps, .. }: &Cycle) -> bool {
    let mut pairs = steps.iter().zip(steps.iter().cycle().skip(1));
    pairs.all(|(step, next)| step.held.lock.place.kind & MARK == 0 || next.held.shared)
}
