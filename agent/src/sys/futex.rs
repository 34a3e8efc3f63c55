//! Futexes in memory that is shared with traced programs.

use std::ptr::{from_ref, null};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// Sleeps while a futex has this value.
pub fn wait(futex: &AtomicU32, value: u32, most: Duration) {
    let timeout = super::timespec(most);
    // SAFETY: both pointers are valid.
    unsafe { libc::syscall(libc::SYS_futex, futex.as_ptr(), libc::FUTEX_WAIT, value, &raw const timeout) };
}

pub fn wake(futex: &AtomicU32) {
    // SAFETY: the pointer is valid.
    unsafe { libc::syscall(libc::SYS_futex, futex.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
}

/// The kernel's `robust_list_head`, and then the list's one entry.
#[repr(C)]
struct RobustList {
    first: *const (),
    futex_offset: isize,
    pending: *const (),
    entry: *const (),
}

const HEAD_BYTES: usize = std::mem::offset_of!(RobustList, entry);

/// Keeps this thread's id in a futex until it is dropped or the thread dies, however that happens.
pub struct SignOfLife<'a> {
    futex: &'a AtomicU32,
    earlier: *const (),
    _list: Box<RobustList>,
}

impl<'a> SignOfLife<'a> {
    pub fn new(futex: &'a AtomicU32) -> Self {
        let mut list = Box::new(RobustList { first: null(), futex_offset: 0, pending: null(), entry: null() });
        (list.first, list.entry) = ((&raw const list.entry).cast(), from_ref(&*list).cast());
        list.futex_offset = (futex.as_ptr() as isize).wrapping_sub(list.first as isize);
        let (mut earlier, mut length) = (null(), 0_usize);
        // SAFETY: the list stays where it is until `drop` replaces it, and this thread uses no robust mutex.
        unsafe {
            libc::syscall(libc::SYS_get_robust_list, 0, &raw mut earlier, &raw mut length);
            libc::syscall(libc::SYS_set_robust_list, from_ref(&*list), HEAD_BYTES);
            futex.store(libc::gettid() as u32, SeqCst);
        }
        Self { futex, earlier, _list: list }
    }
}

impl Drop for SignOfLife<'_> {
    fn drop(&mut self) {
        self.futex.store(0, SeqCst);
        // SAFETY: it is the C library's own list for this thread.
        unsafe { libc::syscall(libc::SYS_set_robust_list, self.earlier, HEAD_BYTES) };
    }
}
