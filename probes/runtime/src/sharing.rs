//! Has the agent look up which memory the process shares, when that has changed and a record may be about it.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

use abi::arena::Answer;
use abi::call::Registers;
use abi::record::Kind;

use crate::held::Hold;
use crate::patience;
use crate::thread::Thread;

static HAS_CHANGED: AtomicBool = AtomicBool::new(false);
/// The start and length of a range that has all of it, as last looked up.
static BOUNDS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; _];

/// The process may have mapped some before the attachment.
pub fn attached() {
    HAS_CHANGED.store(true, Relaxed);
}

/// The agent has yet to hear of what the child has inherited.
pub fn forked() {
    HAS_CHANGED.fetch_or(BOUNDS[1].load(Relaxed) != 0, Relaxed);
}

/// A child has a copy of each lock that its thread held, but one in shared memory stays the parent's.
pub fn disown_inherited(thread: &Thread) {
    for slot in thread.held.slots().iter().filter(|_| HAS_CHANGED.load(Relaxed)) {
        let is_shared = |hold: &Hold| look_up(thread, hold.lock).is_some_and(|[_, length]| length != 0);
        slot.hold().filter(is_shared).into_iter().for_each(|hold| slot.take_away(hold));
    }
    thread.held.tidy();
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_share() {
    HAS_CHANGED.store(true, Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_unshare(_: &Registers, address: u64) {
    if address.wrapping_sub(BOUNDS[0].load(Relaxed)) < BOUNDS[1].load(Relaxed) {
        HAS_CHANGED.store(true, Relaxed);
    }
}

#[inline]
pub fn catch_up(thread: &Thread) {
    if HAS_CHANGED.load(Relaxed) {
        ask(thread);
    }
}

/// The agent takes records in order, so those of other threads can follow this one at once.
#[cold]
#[inline(never)]
fn ask(thread: &Thread) {
    HAS_CHANGED.store(false, Relaxed);
    if let Some(bounds) = look_up(thread, 0) {
        BOUNDS.iter().zip(bounds).for_each(|(known, word)| known.store(word, Relaxed));
    }
}

fn look_up(thread: &Thread, address: u64) -> Option<[u64; 2]> {
    match patience::ask(thread.sender(), Kind::Mappings, &[thread.tid.into(), address])? {
        Answer::Map { address, length } => Some([address, length]),
        _ => None,
    }
}
