//! Private memory. None is ever unmapped, so a thread that looks at another's state cannot fault.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abi::PAGE;
use abi::own_calls::OwnCall;

use crate::sys;

pub const HUGE_PAGE: usize = 2 << 20;
const SLAB_PAGES: u64 = 128;

/// The next free address of the present slab, plus how many pages are left there.
static SLAB: AtomicU64 = AtomicU64::new(0);

/// Zeroed, page-aligned room for `count` values. Small pieces share a mapping, as a process may have only so many.
pub fn allocate<T>(count: usize) -> Option<*mut T> {
    let page = PAGE as u64;
    let pages = (count * size_of::<T>()).div_ceil(PAGE) as u64;
    if pages > SLAB_PAGES / 4 {
        return Some(sys::map(pages as usize * PAGE)? as *mut T);
    }
    let take = |slab: u64| (slab % page >= pages).then(|| slab + pages * page - pages);
    let slab = match SLAB.fetch_update(Relaxed, Relaxed, take) {
        Ok(slab) => slab,
        Err(_) => {
            let slab = sys::map(SLAB_PAGES as usize * PAGE)? + SLAB_PAGES;
            SLAB.store(take(slab)?, Relaxed);
            slab
        }
    };
    Some((slab - slab % page) as *mut T)
}

/// As [`allocate`], for a table that is read at random, where small pages would each cost a miss in the TLB.
pub fn allocate_huge<T>(count: usize) -> Option<*mut T> {
    let length = (count * size_of::<T>() + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE;
    let start = sys::map(length + 2 * HUGE_PAGE)?.next_multiple_of(HUGE_PAGE as u64);
    // SAFETY: the memory is new.
    unsafe { sys::advise(start, length, OwnCall::UseHugePages) };
    Some(start as *mut T)
}
