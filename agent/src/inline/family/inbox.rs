//! What other threads tell a family's.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::Pid;
use crate::inline::arena::Arena;
use crate::mutex::lock;

/// How other threads reach a family's.
pub struct Inbox {
    pub(crate) arena: Arena,
    finishing: AtomicBool,
    replaced: Mutex<Vec<Pid>>,
}

impl Inbox {
    pub(in crate::inline) fn new(arena: Arena) -> Self {
        Self { arena, finishing: AtomicBool::new(false), replaced: Mutex::default() }
    }

    /// The run is over.
    pub fn finish(&self) {
        self.finishing.store(true, SeqCst);
        self.wake();
    }

    pub(super) fn is_finishing(&self) -> bool {
        self.finishing.load(SeqCst)
    }

    /// Shows the family that the agent is not stopped.
    pub fn beat(&self) {
        let pulse = &self.arena.header().pulse;
        pulse.store(pulse.load(SeqCst).wrapping_add(2) | 1, SeqCst);
    }

    pub fn wake(&self) {
        self.arena.ring_doorbell();
    }

    /// A process has begun another program, or its exit.
    pub(crate) fn replaced(&self, pid: Pid) {
        lock(&self.replaced).push(pid);
    }

    pub(super) fn take_replaced(&self) -> Vec<Pid> {
        std::mem::take(&mut *lock(&self.replaced))
    }
}
