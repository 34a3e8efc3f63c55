//! What the events of `thread::scope` mean, which only Rust programs send.

use agent::{ThreadId, Threading};
use foldhash::{HashMap, HashSet};
use lock_graph::Order;
use probes::RUST_SCOPE;

#[derive(Clone, Copy)]
struct Scope {
    /// Another may soon have the same.
    address: u64,
    /// What the order knows its threads by, together.
    handle: u64,
}

/// The end of a scope joins none of its threads, yet comes after their work.
#[derive(Default)]
pub struct Scopes {
    count: u64,
    /// By address, those whose owners are not waiting yet.
    open: HashMap<u64, Scope>,
    /// The scope of each thread's next child.
    spawning: HashMap<ThreadId, Scope>,
    /// The scope that each thread is of.
    members: HashMap<ThreadId, Scope>,
    /// By handle, the members that have not ended.
    running: HashMap<u64, HashSet<ThreadId>>,
    /// The scope that each thread was waiting for at its last event. By its next, that scope's threads are done.
    awaited: HashMap<ThreadId, Scope>,
}

impl Scopes {
    /// Sees every event of a process, as `None` if it orders nothing, and returns whether it was about a scope alone.
    pub fn take(&mut self, order: &mut Order, thread: ThreadId, event: Option<Threading>) -> bool {
        let id = |thread: ThreadId| lock_graph::ThreadId(thread.0);
        if let Some(&Scope { address, handle }) = self.awaited.get(&thread) {
            if event == Some(Threading::Joined { handle: address }) {
                return true;
            }
            self.awaited.remove(&thread);
            for member in self.running.remove(&handle).into_iter().flatten() {
                self.members.remove(&member);
                order.left(id(member), handle);
            }
            order.joined(id(thread), handle);
        }
        let Some(event) = event else { return false };
        match event {
            Threading::Arrived { barrier } if barrier & RUST_SCOPE != 0 => {
                let own = self.members.get(&thread).copied().filter(|own| own.address == barrier);
                self.count += 1;
                let new = Scope { address: barrier, handle: RUST_SCOPE | self.count };
                self.spawning.insert(thread, own.unwrap_or_else(|| *self.open.entry(barrier).or_insert(new)));
                return true;
            }
            Threading::Joined { handle } if handle & RUST_SCOPE != 0 => {
                self.awaited.extend(self.open.remove(&handle).map(|scope| (thread, scope)));
                return true;
            }
            Threading::Spawned { child } if let Some(scope) = self.spawning.remove(&thread) => {
                self.members.insert(child, scope);
                self.running.entry(scope.handle).or_default().insert(child);
            }
            Threading::Ended { .. } if let Some(Scope { handle, .. }) = self.members.remove(&thread) => {
                self.running.entry(handle).or_default().remove(&thread);
                order.left(id(thread), handle);
            }
            _ => {}
        }
        false
    }
}
