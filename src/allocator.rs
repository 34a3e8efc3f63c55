//! Asks for huge pages under large tables, where a lookup would otherwise miss the TLB as well as the cache.
//!
//! Under `--max-memory` it refuses them, and counts what is allocated.
#![allow(unsafe_code)] // An allocator is unsafe to implement.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub const PAGE: usize = 4096;
/// The pages that a smaller block leaves unused would be too large a share of it.
const LEAST_BYTES: usize = 4 << 20;
/// Memory is measured each time that so much has been allocated, and before so large a block is freed.
const SAMPLED_BYTES: usize = 1 << 20;

#[global_allocator]
static ALLOCATOR: WithHugePages = WithHugePages;

static IS_FRUGAL: AtomicBool = AtomicBool::new(false);
static TURNOVER: AtomicUsize = AtomicUsize::new(0);

struct WithHugePages;

/// From now on a large block is resident only as far as it is used, and goes back to the system when it is freed.
pub fn be_frugal() {
    IS_FRUGAL.store(true, Relaxed);
    // This is its first value. Once set, it no longer rises to the size of each block that is freed.
    // SAFETY: it changes only where later blocks go.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10)
    };
    give_back();
}

/// Keeps glibc from giving the memory of each batch of a trace back to the system, only to fault it in again.
pub fn expect_batches() {
    // It keeps twice as much free as the largest block that has been freed.
    if !IS_FRUGAL.load(Relaxed) {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
    }
}

/// Gives the free pages among the small blocks back to the system.
pub fn give_back() {
    // SAFETY: it touches no block that is in use.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Adds to the count of the bytes that have been allocated since [`be_frugal`], freed or not, and returns that.
pub fn turnover(more: usize) -> usize {
    TURNOVER.fetch_add(more, Relaxed).wrapping_add(more)
}

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    let is_frugal = IS_FRUGAL.load(Relaxed);
    if is_frugal && turnover(size) % SAMPLED_BYTES < size {
        crate::memory::sample();
    }
    if size >= LEAST_BYTES && !block.is_null() {
        let before = block.addr() % PAGE;
        let advice = if is_frugal { libc::MADV_NOHUGEPAGE } else { libc::MADV_HUGEPAGE };
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + size, advice) };
    }
    block
}

// SAFETY: every call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for WithHugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if layout.size() >= SAMPLED_BYTES && IS_FRUGAL.load(Relaxed) {
            crate::memory::sample();
        }
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}
