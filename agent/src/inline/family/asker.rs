//! A request that is answered later, or by another thread than its family's.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use abi::arena::Answer;

use super::Inbox;
use crate::inline::arena::Tenancy;

/// A thread that waits. It gets one answer, which is to proceed if this is dropped first. Should it die meanwhile, the
/// next thread to have its ring hears nothing.
pub struct Asker {
    pub inbox: Arc<Inbox>,
    tenancy: Tenancy,
    is_answered: AtomicBool,
}

/// Holds a thread up, just before it begins to wait for a lock, until this is dropped.
pub struct Pause {
    pub(super) _asker: Asker,
}

impl Asker {
    pub(super) fn new(inbox: &Arc<Inbox>, ring: usize) -> Self {
        Self { inbox: inbox.clone(), tenancy: inbox.arena.tenancy(ring), is_answered: AtomicBool::new(false) }
    }

    pub fn ring(&self) -> usize {
        self.tenancy.ring
    }

    /// Binds it to wait for as long as the answer takes; `false` if it has given up and gone on.
    pub fn keep(&self) -> bool {
        self.inbox.arena.during(self.tenancy, || self.inbox.arena.take_request(self.ring())) == Some(true)
    }

    pub fn answer(&self, answer: Answer) {
        if !self.is_answered.swap(true, SeqCst) {
            self.inbox.arena.during(self.tenancy, || self.inbox.arena.answer(self.ring(), answer));
        }
    }

    pub fn proceed(&self) {
        self.answer(Answer::Proceed);
    }
}

impl Drop for Asker {
    fn drop(&mut self) {
        self.proceed();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inline::arena::Arena;

    #[test]
    fn a_thread_is_answered_once() {
        let inbox = Arc::new(Inbox::new(Arena::for_test()));
        let reader = &inbox.arena.ring(0).unwrap().reader.0;
        drop(Asker::new(&inbox, 0));
        assert_eq!(reader.answered(), Some(Answer::Proceed));
        let asker = Asker::new(&inbox, 0);
        asker.proceed();
        reader.open();
        drop(asker);
        assert_eq!(reader.answered(), None);
    }

    #[test]
    fn the_next_owner_of_a_ring_has_no_part_in_the_last_ones_request() {
        let inbox = Arc::new(Inbox::new(Arena::for_test()));
        let (ring, asker) = (inbox.arena.ring(0).unwrap(), Asker::new(&inbox, 0));
        ring.is_asking.store(1, SeqCst);
        inbox.arena.free(0);
        assert!(!asker.keep());
        drop(asker);
        assert_eq!((ring.is_asking.load(SeqCst), ring.reader.0.answered()), (0, None));
    }
}
