//! What all threads of a process share.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use abi::PAGE;
use abi::arena::Header;
use abi::call::Settings;
use abi::own_calls::OwnCall;

use crate::{confinement, sys};

#[unsafe(export_name = "rvtrace_settings")]
pub static mut SETTINGS: Settings = Settings { arena: 0, entry: 0, nonce: 0, process: 0, is_spared: 0, is_service: 0 };

/// Stands for the present set of modules in the cache of unwind rules.
pub static LAYOUT: AtomicU32 = AtomicU32::new(0);

/// A child of `vfork` runs in this memory under another.
pub static PID: AtomicU32 = AtomicU32::new(0);
pub static THREADS_AT_FORK: AtomicU32 = AtomicU32::new(0);

static LAST_THREAD: AtomicU32 = AtomicU32::new(0);

#[repr(C, align(4096))]
struct WipedOnFork(AtomicU32);

/// The serial number of the process. The kernel zeroes it in a child, however that was forked.
static SERIAL: WipedOnFork = WipedOnFork(AtomicU32::new(0));

#[inline]
pub fn arena() -> &'static Header {
    // SAFETY: the agent mapped the header and set its address before any of the runtime ran.
    unsafe { &*(SETTINGS.arena as *const Header) }
}

#[inline]
pub fn is_spared() -> bool {
    // SAFETY: the agent set it before any of the runtime ran.
    unsafe { SETTINGS.is_spared != 0 }
}

#[inline]
pub fn is_service() -> bool {
    // SAFETY: as above.
    unsafe { SETTINGS.is_service != 0 }
}

pub fn prepare() {
    confinement::inherit();
    // SAFETY: both are the runtime's, and a wiped serial number is how a fork is noticed.
    unsafe {
        sys::advise(&raw const SERIAL as u64, PAGE, OwnCall::WipeOnFork);
        sys::advise(SETTINGS.arena, size_of::<Header>(), OwnCall::LeaveOutOfCores);
    }
}

/// The serial number of the process, or 0 in a child that has yet to [`renew`].
#[inline]
pub fn serial() -> u32 {
    SERIAL.0.load(Relaxed)
}

/// Makes this a process of its own.
pub fn renew() {
    let serial = arena().last_process.fetch_add(1, Relaxed).wrapping_add(1).max(1);
    SERIAL.0.store(serial, Relaxed);
    PID.store(sys::pid(), Relaxed);
    // SAFETY: a new process has one thread.
    unsafe { (&raw mut SETTINGS.process).write_volatile(serial.into()) };
}

pub fn new_thread_id() -> u32 {
    LAST_THREAD.fetch_add(1, Relaxed).wrapping_add(1)
}

/// It may also be so in a child of `fork` that has one thread.
#[inline]
pub fn has_had_threads() -> bool {
    LAST_THREAD.load(Relaxed) > 1
}

pub fn count_lost_event() {
    arena().lost.fetch_add(1, Relaxed);
}
