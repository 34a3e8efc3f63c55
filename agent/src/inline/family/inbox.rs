//! What other threads tell a family's.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use abi::arena::Answer;

use crate::Pid;
use crate::inline::arena::Arena;
use crate::mutex::lock;

/// How other threads reach a family's.
pub struct Inbox {
    pub(crate) arena: Arena,
    finishing: AtomicBool,
    replaced: Mutex<Vec<Pid>>,
}

/// Holds a thread up, just before it begins to wait for a lock, until this is dropped.
pub struct Pause {
    pub(super) inbox: Arc<Inbox>,
    pub(super) ring: usize,
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.inbox.arena.answer(self.ring, Answer::Proceed);
    }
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
