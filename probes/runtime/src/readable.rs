//! Reads the program's memory without a fault. Only the kernel can say whether a page is readable, and asking it takes
//! as long as twenty events.
//!
//! So its answers are kept until the next system call that could change one, if all such calls have probes. Such a
//! call waits for the loads that are under way, and while it lasts the kernel does the reading.

use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use abi::call::Registers;
use abi::{GOLDEN_RATIO, PAGE};

use crate::{process, surroundings, sys, x86_64};

const PAGE_BITS: u32 = 36;

/// How often the mappings may have changed.
static CHANGES: AtomicU64 = AtomicU64::new(1);
/// How many system calls may be changing them now.
static CHANGING: AtomicU32 = AtomicU32::new(0);
/// Each is the number of a page, under the count of changes at which it was readable.
static KNOWN: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; _];

#[repr(align(64))]
struct Readers(AtomicU32);

/// How many threads are between finding a page readable and loading from it.
static READERS: [Readers; 16] = [const { Readers(AtomicU32::new(0)) }; _];

/// Shows `look` the bytes at an address, or a copy in `spare`. They are as many as that has, and at least one.
#[inline(always)]
pub fn read<T>(registers: &Registers, address: u64, spare: *mut [u8], look: impl Fn(*const u8) -> T) -> Option<T> {
    let page = address / PAGE as u64;
    if address.wrapping_add(spare.len() as u64 - 1) / PAGE as u64 == page {
        // A call has just written below the stack pointer, whereas the page at it may lie past the stack's top.
        if page == registers.rsp.wrapping_sub(1) / PAGE as u64 {
            return Some(look(address as _));
        }
        let stripe = x86_64::current_block().addr().wrapping_mul(GOLDEN_RATIO as usize) >> 60;
        let readers = process::has_had_threads().then(|| &READERS[stripe].0);
        readers.map(|readers| readers.fetch_add(1, SeqCst));
        let is_steady = CHANGING.load(SeqCst) == 0 && surroundings::sees_unmapping();
        let found = is_steady.then(|| is_readable(page).then(|| look(address as _)));
        readers.map(|readers| readers.fetch_update(Release, Relaxed, |count| count.checked_sub(1)));
        if let Some(found) = found {
            return found;
        }
    }
    with_the_kernel(address, spare).map(look)
}

#[inline]
fn is_readable(page: u64) -> bool {
    let (known, entry) = (&KNOWN[page as usize % KNOWN.len()], CHANGES.load(Relaxed) << PAGE_BITS | page);
    known.load(Relaxed) == entry && page >> PAGE_BITS == 0 || ask(page, known, entry)
}

#[cold]
fn ask(page: u64, known: &AtomicU64, entry: u64) -> bool {
    let is_readable = sys::is_readable(page * PAGE as u64);
    if is_readable && page >> PAGE_BITS == 0 {
        known.store(entry, Relaxed);
    }
    is_readable
}

/// More seccomp filters allow the question than the copy, and a lone thread cannot be overtaken.
#[cold]
#[inline(never)]
fn with_the_kernel(address: u64, spare: *mut [u8]) -> Option<*const u8> {
    let ends = [address, address.wrapping_add(spare.len() as u64 - 1)];
    ends.into_iter().all(sys::is_readable).then_some(())?;
    match process::has_had_threads().then(|| sys::copy(address, spare)).flatten() {
        Some(is_copied) => is_copied.then_some(spare as _),
        None => Some(address as _),
    }
}

pub fn before_change() {
    /// A signal handler may have jumped out of a load.
    const MOST_WAITS: usize = 1000;
    CHANGING.fetch_add(1, SeqCst);
    for Readers(readers) in &READERS {
        let is_idle = |_| readers.load(SeqCst) == 0;
        if !(0..MOST_WAITS).any(is_idle) && !(0..MOST_WAITS).inspect(|_| sys::nap()).any(is_idle) {
            readers.store(0, SeqCst);
        }
    }
}

pub fn after_change() {
    forget();
    _ = CHANGING.fetch_update(SeqCst, Relaxed, |count| count.checked_sub(1));
}

/// The other threads are gone, and so is what they were in the middle of.
pub fn forked() {
    forget();
    let counts = READERS.iter().map(|Readers(readers)| readers).chain([&CHANGING]);
    counts.filter(|count| count.load(Relaxed) != 0).for_each(|count| count.store(0, Relaxed));
}

pub fn forget() {
    // The count has fewer bits in an entry, so old ones must go before it comes round.
    if CHANGES.fetch_add(1, Relaxed).wrapping_add(2) << PAGE_BITS == 0 {
        CHANGES.fetch_add(2, Relaxed);
        KNOWN.iter().for_each(|known| known.store(0, Relaxed));
    }
}
