//! Tells the locks that a thread waits for from those that it has.
//!
//! The probes push a hold when a wait begins, and nothing marks its end. So a hold is *pending* while the thread is still
//! inside the call that pushed it, or sleeps on a futex of that lock.

use abi::call::{Layout, Operation};
use abi::rust::LockWord;

use super::holds::Hold;
use super::survey::View;
use super::wait::Futex;
use crate::procfs::{Memory, SystemCall};

const RWLOCK_BYTES: u64 = 56;
/// What `parking_lot` keeps for a thread is no larger. The compiler chooses the order of its fields.
const PARKER_BYTES: usize = 40;

impl Futex {
    pub fn is_in(self, hold: &Hold) -> bool {
        let offset = self.word.wrapping_sub(hold.address);
        match hold.operation.layout() {
            Layout::GlibcMutex => offset == 0,
            Layout::MuslMutex => offset == 4,
            Layout::PosixRwlock => offset < RWLOCK_BYTES,
            Layout::Opaque => offset < 8,
        }
    }

    /// `parking_lot` has a thread sleep on a word of its own, beside which it keeps the address of the lock, or that plus one.
    fn is_parked_for(self, hold: &Hold, memory: &Memory) -> bool {
        let is_key = |word: &[u8; 8]| u64::from_ne_bytes(*word).wrapping_sub(hold.address) <= 1;
        let around = || memory.read_up_to((self.word & !7).wrapping_sub(PARKER_BYTES as u64), 2 * PARKER_BYTES + 8);
        LockWord::of(hold.operation).is_some_and(|word| word.may_change_threads)
            && around().as_chunks().0.iter().any(is_key)
    }
}

impl View {
    /// Those of a thread that has this stack in this call, newest first.
    pub fn pending(&self, holds: &[Hold], call: &SystemCall, stack: &[u64]) -> Vec<usize> {
        let is_on = |(futex, newest): (Futex, &Hold)| futex.is_in(newest) || futex.is_parked_for(newest, &self.memory);
        pending(holds, Futex::of(call).zip(holds.last()).is_some_and(is_on), stack)
    }
}

/// A wrapper gives many holds one site, so a frame accounts for one call at most.
fn pending(holds: &[Hold], sleeps_on_newest: bool, mut stack: &[u64]) -> Vec<usize> {
    let mut found = Vec::new();
    for (index, hold) in holds.iter().enumerate().rev().filter(|(_, hold)| hold.operation.is(Operation::WAITS)) {
        // The function of a block that wraps another may have jumped to that one's.
        let has_jumped = found.last() == Some(&(index + 1))
            && holds[index + 1].site == hold.site
            && !holds[index + 1].operation.same_kind(hold.operation);
        let frame = stack.iter().position(|&pc| pc == hold.site).inspect(|place| stack = &stack[place + 1..]);
        let is_in_call = (frame.is_some() || has_jumped) && !hold.operation.is(Operation::RELEASES_LAST);
        let sleeps_on_it = index + 1 == holds.len() && sleeps_on_newest;
        found.extend((is_in_call || sleeps_on_it).then_some(index));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hold(address: u64, site: u64, flags: u32) -> Hold {
        Hold { address, site, operation: Operation::new(0, Layout::Opaque, Operation::WAITS | flags, 0) }
    }

    #[test]
    fn a_frame_of_a_wrapper_accounts_for_the_newest_hold_alone() {
        let holds = [hold(0x100, 7, 0), hold(0x200, 7, 0)];
        assert_eq!(pending(&holds, false, &[1, 7, 2]), [1]);
        assert_eq!(pending(&holds, false, &[1, 2]), []);
    }

    #[test]
    fn a_call_that_holds_its_lock_throughout_waits_only_on_its_bytes() {
        let holds = [hold(0x100, 7, Operation::RELEASES_LAST)];
        assert_eq!((pending(&holds, false, &[7]), pending(&holds, true, &[7])), (vec![], vec![0]));
    }
}
