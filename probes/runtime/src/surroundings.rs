//! What the agent has found out for the runtime: the clock, `errno`, and where some functions and variables are.

use core::ops::Range;
use core::sync::atomic::{AtomicI64, Ordering::Relaxed};

use abi::event::{Extent, MOST_EXTENTS, Surroundings};
use abi::own_calls::OwnCall;

use crate::{confinement, patience, sys, x86_64};

#[repr(C)]
struct Told(Surroundings, [Extent; MOST_EXTENTS]);

#[unsafe(export_name = "rvtrace_surroundings")]
static mut TOLD: Told = Told(
    Surroundings {
        clock: 0,
        epoch: 0,
        errno_location: 0,
        errno_offset: 0,
        is_watched: 0,
        sees_unmapping: 0,
        extents: 0,
    },
    [[0; 3]; _],
);

/// From the thread pointer to `errno`. 0 until that is known, and 1 while it is being found out.
static ERRNO_OFFSET: AtomicI64 = AtomicI64::new(0);

#[inline]
fn told() -> &'static Told {
    // SAFETY: only the agent writes it, from outside, and any bytes are valid.
    unsafe { &*core::hint::black_box(&raw const TOLD) }
}

pub fn is_watched() -> bool {
    told().0.is_watched != 0
}

pub fn sees_unmapping() -> bool {
    told().0.sees_unmapping != 0 && !patience::lacks_probes()
}

pub fn clock() -> u64 {
    told().0.clock
}

pub fn errno_location() -> u64 {
    told().0.errno_location
}

/// Nanoseconds since the run began; 0 if the run has no use for them.
pub fn now() -> u64 {
    const CLOCK_MONOTONIC: i32 = 1;
    let Surroundings { clock, epoch, .. } = told().0;
    let mut time = [0_u64; 2];
    match clock {
        _ if epoch == 0 => {}
        _ if clock == 0 || confinement::filters().is_strict() => return from_the_kernel().saturating_sub(epoch),
        // SAFETY: it is the vDSO's `clock_gettime`.
        _ => unsafe {
            core::mem::transmute::<u64, extern "C" fn(i32, &mut [u64; 2])>(clock)(CLOCK_MONOTONIC, &mut time)
        },
    }
    (time[0].wrapping_mul(1_000_000_000).wrapping_add(time[1])).saturating_sub(epoch)
}

#[cold]
fn from_the_kernel() -> u64 {
    sys::monotonic().unwrap_or_else(|| {
        confinement::miss(OwnCall::Clock);
        0
    })
}

/// Whether an address is in a function or variable of a target.
pub fn is_within(target: u64, address: u64) -> bool {
    extents(target).any(|extent| extent.contains(&address))
}

#[inline]
pub fn extents(target: u64) -> impl Iterator<Item = Range<u64>> {
    let Told(surroundings, extents) = told();
    let extents = extents.iter().take(surroundings.extents as usize);
    extents.filter(move |extent| extent[0] == target).map(|&[_, start, end]| start..end)
}

pub fn set_errno(value: i32) {
    let Surroundings { errno_location, errno_offset, .. } = told().0;
    let address = match (errno_location, errno_offset) {
        _ if !has_thread_storage() => return,
        (0, 0) => return,
        (0, offset) => x86_64::thread_pointer().wrapping_add(offset),
        // SAFETY: it is `__errno_location`, which only adds a number to the thread pointer.
        (function, _) => unsafe { core::mem::transmute::<u64, extern "C" fn() -> u64>(function)() },
    };
    // SAFETY: it is this thread's `errno`.
    unsafe { (address as *mut i32).write_volatile(value) };
}

/// Whether the program has set its thread pointer.
fn has_thread_storage() -> bool {
    x86_64::stored_thread_pointer() != core::ptr::from_ref(&crate::thread::RETIRED) as u64
}

pub fn errno() -> i32 {
    let function = told().0.errno_location;
    // The function may have a probe that asks for `errno`.
    if function != 0 && ERRNO_OFFSET.compare_exchange(0, 1, Relaxed, Relaxed).is_ok() {
        // SAFETY: it is `__errno_location`, which only adds a number to the thread pointer.
        let address = unsafe { core::mem::transmute::<u64, extern "C" fn() -> u64>(function)() };
        ERRNO_OFFSET.store(address.wrapping_sub(x86_64::thread_pointer()) as i64, Relaxed);
    }
    match if function == 0 { told().0.errno_offset as i64 } else { ERRNO_OFFSET.load(Relaxed) } {
        0 | 1 => 0,
        _ if !has_thread_storage() => 0,
        // SAFETY: every thread of the C library has it at the same offset.
        offset => unsafe { (x86_64::thread_pointer().wrapping_add_signed(offset) as *const i32).read_volatile() },
    }
}
