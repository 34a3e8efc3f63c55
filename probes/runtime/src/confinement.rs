//! Keeps the runtime from making a system call that the program's seccomp filters forbid.
//!
//! It reads each filter just before the program adds it. One that is for a single thread counts for all.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use abi::PAGE;
use abi::call::{Registers, syscall};
use abi::own_calls::{OwnCall, OwnCalls};
use abi::seccomp::{self, Filters, Instruction, MOST_INSTRUCTIONS};

use crate::process::{self, arena};
use crate::thread::{self, Thread};
use crate::{ring, sys};

/// The [`Filters`] that the process has, or is about to.
pub static FILTERS: AtomicU64 = AtomicU64::new(0);
/// How many threads are between finding a call allowed and its return.
static CALLING: AtomicU32 = AtomicU32::new(0);
static HAS_MISSED: AtomicBool = AtomicBool::new(false);

/// A thread's call to add a filter, which may yet fail.
#[derive(Clone, Copy, Default)]
pub struct Addition {
    /// Tells it from the calls of a signal handler.
    stack_pointer: u64,
    before: Filters,
    after: Filters,
}

/// Takes over what the agent has found out about the filters that the process has so far.
pub fn inherit() {
    FILTERS.store(arena().confinement.inherited.load(Relaxed), Relaxed);
}

#[inline]
pub fn filters() -> Filters {
    Filters(FILTERS.load(SeqCst))
}

#[inline]
pub fn allows(call: OwnCall) -> bool {
    !filters().forbidden().contains(call)
}

#[inline(always)]
pub fn if_allowed<T>(call: OwnCall, make: impl FnOnce() -> T) -> Option<T> {
    CALLING.fetch_add(1, SeqCst);
    let result = allows(call).then(make);
    CALLING.fetch_sub(1, SeqCst);
    result
}

/// Something of this process goes unseen for want of a call.
#[cold]
#[inline(never)]
pub fn miss(call: OwnCall) {
    HAS_MISSED.store(true, Relaxed);
    count_loss(call);
}

/// Tells the agent of that, or of a child that goes unseen.
pub fn count_loss(call: OwnCall) {
    _ = arena().confinement.missed.compare_exchange(0, OwnCalls::of(&[call]).0, Relaxed, Relaxed);
    process::count_lost_event();
}

#[inline]
pub fn has_missed() -> bool {
    HAS_MISSED.load(Relaxed)
}

/// Goes before `prctl` and `seccomp`. Libraries also try those with arguments that fail, to see what the kernel has.
pub fn before(registers: &Registers) {
    const PR_SET_SECCOMP: u32 = 22;
    const MODE_STRICT: u32 = 1;
    const MODE_FILTER: u32 = 2;
    const SET_MODE_STRICT: u32 = 0;
    const SET_MODE_FILTER: u32 = 1;
    let &Registers { rax, rdi, rsi, rdx, rsp, .. } = registers;
    let more = match (rax as u32, rdi as u32, rsi as u32) {
        (syscall::PRCTL, PR_SET_SECCOMP, MODE_STRICT) | (syscall::SECCOMP, SET_MODE_STRICT, 0) => Filters::STRICT,
        (syscall::PRCTL, PR_SET_SECCOMP, MODE_FILTER) | (syscall::SECCOMP, SET_MODE_FILTER, _)
            if rdx >= PAGE as u64 =>
        {
            Filters::new(1, filter_at(rdx).map_or(OwnCalls::ALL, seccomp::forbidden_by))
        }
        _ => return,
    };
    let (thread, before) = (thread::own(), add(more));
    thread.into_iter().for_each(|own| own.addition = Addition { stack_pointer: rsp, before, after: before.and(more) });
}

/// Goes after any call that is followed. A filter that the kernel has refused is forgotten, unless another came since.
pub fn after(thread: &mut Thread, registers: &Registers) {
    if thread.addition.stack_pointer == registers.rsp {
        let Addition { before, after, .. } = core::mem::take(&mut thread.addition);
        if (registers.rax as i64) < 0 {
            _ = FILTERS.compare_exchange(after.0, before.0, SeqCst, Relaxed);
        }
    }
}

/// `program` points at a `struct sock_fprog`.
fn filter_at(program: u64) -> Option<&'static [Instruction]> {
    let is_readable = |start: u64, bytes: usize| {
        let offsets = (0..bytes).step_by(PAGE).chain(bytes.checked_sub(1));
        offsets.map(|offset| start.wrapping_add(offset as u64)).all(sys::is_known_readable)
    };
    // SAFETY: the kernel calls it readable.
    let [length, start] = is_readable(program, 16).then(|| unsafe { (program as *const [u64; 2]).read_unaligned() })?;
    let (length, first) = (usize::from(length as u16), start as *const Instruction);
    let is_sound = (1..=MOST_INSTRUCTIONS).contains(&length) && first.is_aligned();
    // SAFETY: as above, and any bytes are instructions.
    (is_sound && is_readable(start, length * size_of::<Instruction>()))
        .then(|| unsafe { core::slice::from_raw_parts(first, length) })
}

/// Returns those that there were.
fn add(more: Filters) -> Filters {
    /// A thread may be asleep in its call, or a signal handler may have jumped out of one.
    const MOST_NAPS: usize = 1000;
    if more.forbidden().contains(OwnCall::MapRings) && allows(OwnCall::MapRings) {
        ring::map_ahead();
    }
    arena().confinement.is_mute.fetch_or(more.forbidden().contains(OwnCall::Wake).into(), Relaxed);
    let (Ok(before) | Err(before)) = FILTERS.fetch_update(SeqCst, SeqCst, |old| Some(Filters(old).and(more).0));
    // The filter may be for all threads.
    if filters().forbidden() != Filters(before).forbidden() {
        sys::nap_until(MOST_NAPS, || CALLING.load(SeqCst) == 0);
    }
    Filters(before)
}

/// The other threads are gone, and so are their calls.
pub fn forked() {
    CALLING.store(0, Relaxed);
}
