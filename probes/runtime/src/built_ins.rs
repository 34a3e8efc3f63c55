//! What the expressions of pointcuts call. Each takes the saved registers and up to three words, and gives a word.

use core::mem::MaybeUninit;
use core::ops::ControlFlow::{Break, Continue};
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use abi::call::{MUTEX_BYTES, MUTEX_SEARCH_BYTES, Registers};
use abi::unwind::Rule;

use crate::held::{Hold, Slot};
use crate::{process, readable, signals, stack, surroundings, sys, thread, x86_64};

macro_rules! routines {
    ($($name:ident($($parameter:ident),*) => $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(_: &Registers, $($parameter: u64),*) -> u64 {
            $value
        }
    )*};
}

macro_rules! real_routines {
    ($($name:ident($($parameter:ident),*) => $value:expr;)*) => {
        routines! {
            $($name($($parameter),*) => x86_64::in_default_float_mode([$($parameter),*], |[$($parameter),*]| $value);)*
        }
    };
}

routines! {
    rvtrace_tid() => thread::own().map_or(0, |thread| thread.tid.into());
    rvtrace_pid() => thread::own().map_or(0, |thread| thread.pid.into());
    rvtrace_now() => surroundings::now();
    rvtrace_errno() => i64::from(surroundings::errno()) as u64;
    rvtrace_threads_at_fork() => process::THREADS_AT_FORK.load(Relaxed).into();
    rvtrace_is_within(target, address) => surroundings::is_within(target, address).into();
    rvtrace_file_id(folder, path) => sys::regular_file_id(folder, path).unwrap_or(0);

    rvtrace_holding_any() => holding(|_| true);
    rvtrace_holding_kind(kind) => holding(|hold| u64::from(hold.operation.kind()) == kind);
}

real_routines! {
    rvtrace_real_add(left, right) => (real(left) + real(right)).to_bits();
    rvtrace_real_subtract(left, right) => (real(left) - real(right)).to_bits();
    rvtrace_real_multiply(left, right) => (real(left) * real(right)).to_bits();
    rvtrace_real_divide(left, right) => (real(left) / real(right)).to_bits();
    rvtrace_real_equal(left, right) => (real(left) == real(right)).into();
    rvtrace_real_not_equal(left, right) => (real(left) != real(right)).into();
    rvtrace_real_less(left, right) => (real(left) < real(right)).into();
    rvtrace_real_less_or_equal(left, right) => (real(left) <= real(right)).into();
    rvtrace_real_of_signed(number) => (number as i64 as f64).to_bits();
    rvtrace_real_of_unsigned(number) => (number as f64).to_bits();
    rvtrace_real_of_single(bits) => f64::from(f32::from_bits(bits as u32)).to_bits();
    rvtrace_real_to_single(bits) => (real(bits) as f32).to_bits().into();
    rvtrace_real_to_whole(bits) => if real(bits) < 0.0 { real(bits) as i64 as u64 } else { real(bits) as u64 };
}

fn real(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn holding(is_meant: impl Fn(Hold) -> bool) -> u64 {
    thread::own().is_some_and(|thread| thread.held.slots().iter().filter_map(Slot::hold).any(is_meant)).into()
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_holding_lock(registers: &Registers, lock: u64) -> u64 {
    (holding(|hold| hold.lock == lock) != 0 || process::is_spared() && owns_from_before(registers, lock, MUTEX_BYTES))
        .into()
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_holding_within(registers: &Registers, target: u64) -> u64 {
    let is_owned =
        |extent: Range<u64>| owns_from_before(registers, extent.start, extent.end.wrapping_sub(extent.start));
    let is_held = holding(|hold| surroundings::is_within(target, hold.lock)) != 0;
    (is_held || process::is_spared() && surroundings::extents(target).any(is_owned)).into()
}

/// Whether a thread that is older than the attachment owns a mutex of glibc's near the start of some memory.
#[inline]
fn owns_from_before(registers: &Registers, start: u64, bytes: u64) -> bool {
    let thread = thread::own().filter(|thread| thread.was_running && bytes >= MUTEX_BYTES);
    thread.is_some_and(|thread| has_mutex_of(registers, start, bytes, thread.tid))
}

#[cold]
#[inline(never)]
fn has_mutex_of(registers: &Registers, start: u64, bytes: u64, tid: u32) -> bool {
    let mut spare = MaybeUninit::<[u8; MUTEX_SEARCH_BYTES as usize]>::uninit();
    let bytes = bytes.min(size_of_val(&spare) as u64);
    // SAFETY: the bytes are readable.
    let field = |at: *const u8, offset: u64| unsafe { at.add(offset as usize).cast::<u32>().read_unaligned() };
    let search =
        |at| (0..=(bytes - MUTEX_BYTES) / 8).any(|word| field(at, 8 * word) != 0 && field(at, 8 * word + 8) == tid);
    let spare = core::ptr::slice_from_raw_parts_mut(spare.as_mut_ptr().cast(), bytes as usize);
    readable::read(registers, start, spare, search) == Some(true)
}

/// In `rax` and `rdx`.
#[repr(C)]
struct Loaded {
    value: u64,
    is_read: u64,
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_load(registers: &Registers, address: u64, bytes: u64) -> Loaded {
    // SAFETY: the bytes are readable.
    let load = |at: *const u8| unsafe { read(at, bytes) };
    let mut spare = 0_u64;
    let spare = core::ptr::slice_from_raw_parts_mut((&raw mut spare).cast(), bytes.min(8) as usize);
    let value = readable::read(registers, address, spare, load);
    Loaded { value: value.unwrap_or(0), is_read: value.is_some().into() }
}

/// Reads the start of a lock. A null pointer, or a field of one, is left for the program itself to crash on.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_peek(_: &Registers, lock: u64, bytes: u64) -> u64 {
    // SAFETY: the function that was called is about to read the same bytes.
    if lock < 0x1_0000 { 0 } else { unsafe { read(lock as _, bytes) } }
}

/// # Safety
/// The bytes are readable.
#[inline(always)]
unsafe fn read(at: *const u8, bytes: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            1 => at.read_volatile().into(),
            2 => at.cast::<u16>().read_unaligned().into(),
            4 => at.cast::<u32>().read_unaligned().into(),
            _ => at.cast::<u64>().read_unaligned(),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_in_signal_handler(registers: &Registers, caller: u64, is_at_boundary: bool) -> u64 {
    let search = |thread: &mut thread::Thread| {
        let (sender, start) = (thread.sender(), stack::start(registers, caller, is_at_boundary));
        thread
            .walker
            .visit(sender, start, |_, rule| if rule == Rule::Signal { Break(()) } else { Continue(()) })
            .is_ok()
    };
    (signals::has_handlers() && thread::with(registers.rsp, search).unwrap_or(false)).into()
}
