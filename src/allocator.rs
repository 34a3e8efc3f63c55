//! Asks for huge pages under large tables, where a lookup would otherwise miss the TLB as well as the cache.
#![allow(unsafe_code)] // An allocator is unsafe to implement.

use std::alloc::{GlobalAlloc, Layout, System};

const PAGE: usize = 4096;
/// The pages that a smaller block leaves unused would be too large a share of it.
const LEAST_BYTES: usize = 4 << 20;

#[global_allocator]
static ALLOCATOR: WithHugePages = WithHugePages;

struct WithHugePages;

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LEAST_BYTES && !block.is_null() {
        let before = block.addr() % PAGE;
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE) };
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
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}
