//! Whether a probe may load from a page. Only the kernel can say, and asking it takes as long as twenty events.
//!
//! So its answers are kept until the next system call that could change one, if all such calls have probes.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abi::PAGE;
use abi::call::Registers;

use crate::{surroundings, sys};

const PAGE_BITS: u32 = 36;

/// How often the mappings may have changed.
static CHANGES: AtomicU64 = AtomicU64::new(1);
/// Each is the number of a page, under the count of changes at which it was readable.
static KNOWN: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; _];

#[inline]
pub fn can_read(registers: &Registers, address: u64) -> bool {
    let page = address / PAGE as u64;
    let (known, entry) = (&KNOWN[page as usize % KNOWN.len()], CHANGES.load(Relaxed) << PAGE_BITS | page);
    let is_known = known.load(Relaxed) == entry && page >> PAGE_BITS == 0;
    // A call has just written below the stack pointer, whereas the page at it may lie past the stack's top.
    is_known || page == registers.rsp.wrapping_sub(1) / PAGE as u64 || ask(address, known, entry)
}

#[cold]
fn ask(address: u64, known: &AtomicU64, entry: u64) -> bool {
    let is_readable = sys::is_readable(address);
    if is_readable && surroundings::sees_unmapping() && (address / PAGE as u64) >> PAGE_BITS == 0 {
        known.store(entry, Relaxed);
    }
    is_readable
}

#[unsafe(export_name = "rvtrace_mappings_changed")]
pub extern "C" fn forget() {
    // The count has fewer bits in an entry, so old ones must go before it comes round.
    if CHANGES.fetch_add(1, Relaxed).wrapping_add(2) << PAGE_BITS == 0 {
        CHANGES.fetch_add(2, Relaxed);
        KNOWN.iter().for_each(|known| known.store(0, Relaxed));
    }
}
