//! Rust's locks, whose probes are at instructions within functions.
//!
//! The compiler sees to it that they are not misused, but a release may have gone unseen. So a hold is checked against
//! its lock's word before the agent hears of it.

use core::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use abi::call::{Operation, Registers};
use abi::rust::LockWord;

use crate::held::{Held, Hold, Slot};
use crate::thread::{self, Thread};
use crate::{locks, marks, process, seen, sys};

/// `site` is just after the start of the probe's instruction.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_acquire_at(registers: &Registers, lock: u64, operation: Operation, caller: u64, site: u64) {
    thread::with(registers.rsp, |thread| {
        let hold = Hold { lock, caller, stamp: thread.generations.of(lock), operation };
        thread.seen = seen::Table::present();
        let may_depend = !thread.held.is_empty() || locks::bars_readers(hold, operation.layout());
        if may_depend && !thread.seen.contains(hold.after(thread.held.hash())) {
            thread.walker.site = site;
            locks::first_time(thread, registers, hold);
            thread.walker.site = 0;
        }
        locks::count_acquisition(thread, operation);
        if !thread.held.push(hold) {
            process::count_lost_event();
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_release_at(registers: &Registers, lock: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| {
        let may_be_anothers = LockWord::of(operation).is_some_and(|word| word.may_change_threads);
        if locks::release_own(&thread.held, lock, operation) {
            return;
        }
        // The thread that took it did not keep it from anyone by waiting meanwhile, so its history is void.
        if may_be_anothers && locks::take_from_holder(thread, lock, operation).is_some() {
            marks::end_granule(thread, lock, operation);
        } else if thread.was_running {
            locks::held_from_before(thread);
        }
    });
}

/// The attempt that began the newest hold has failed.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_abandon_at(registers: &Registers, _: u64, operation: Operation, caller: u64) {
    thread::with(registers.rsp, |thread| locks::abandon_newest(&thread.held, operation, caller));
}

/// The thread has not taken this lock on top of its holds before.
pub fn before_new(held: &Held, wanted: Hold) {
    // The gate of an upgradable reader follows its hold at once, while the word has yet to change.
    let is_gate = LockWord::of(wanted.operation).is_some_and(|word| !word.is_byte) && !wanted.lock.is_multiple_of(4);
    if !is_gate {
        drop_stale(held, false);
    }
}

/// Takes away the holds whose locks are free or gone. At a thread's end, also those that it may have handed on.
pub fn drop_stale(held: &Held, is_ending: bool) {
    let mut readable_page = u64::MAX;
    let mut is_readable = |lock: u64| {
        let page = lock / abi::PAGE as u64;
        if page != readable_page && sys::is_readable(lock) {
            readable_page = page;
        }
        page == readable_page
    };
    for slot in held.slots() {
        let Some((hold, word)) = slot.hold().and_then(|hold| Some((hold, LockWord::of(hold.operation)?))) else {
            continue;
        };
        if is_ending && word.may_change_threads || !is_readable(hold.lock) || is_free(hold.lock, word) {
            slot.take_away(hold);
        }
    }
}

fn is_free(lock: u64, word: LockWord) -> bool {
    // SAFETY: the kernel has just called the page readable, and the word is aligned.
    unsafe {
        match word.is_byte {
            true => (*(lock as *const AtomicU8)).load(Relaxed) == 0,
            false => (*((lock & !3) as *const AtomicU32)).load(Relaxed) == 0,
        }
    }
}

/// The agent is about to hear of these locks, and so must hear of their ends.
pub fn mark(thread: &Thread, wanted: Hold) {
    let all = thread.held.slots().iter().filter_map(Slot::hold).chain([wanted]);
    all.filter(|hold| LockWord::of(hold.operation).is_some()).for_each(|hold| marks::set(hold.lock));
}
