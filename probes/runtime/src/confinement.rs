//! Keeps the runtime from making a system call that the program's seccomp filters forbid.
//!
//! It reads each filter just before the program adds it. One that is for a single thread counts for all.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use abi::PAGE;
use abi::call::{Registers, syscall};
use abi::own_calls::{OwnCall, OwnCalls};
use abi::seccomp::{self, Instruction, MOST_INSTRUCTIONS};

use crate::process::{self, arena};
use crate::{ring, sys};

/// The [`OwnCalls`] that must not be made.
pub static FORBIDDEN: AtomicU64 = AtomicU64::new(0);
/// How many threads are between finding a call allowed and its return.
static CALLING: AtomicU32 = AtomicU32::new(0);
static IS_STRICT: AtomicBool = AtomicBool::new(false);
static HAS_MISSED: AtomicBool = AtomicBool::new(false);

/// Takes over what the agent has found out about the filters that the process has so far.
pub fn inherit() {
    FORBIDDEN.store(arena().confinement.forbidden.load(Relaxed), Relaxed);
}

#[inline]
pub fn allows(call: OwnCall) -> bool {
    !OwnCalls(FORBIDDEN.load(SeqCst)).contains(call)
}

/// Strict mode also forbids the instruction by which the vDSO reads the clock.
#[inline]
pub fn is_strict() -> bool {
    IS_STRICT.load(Relaxed)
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
    tell_missed(call);
}

/// Likewise, of another process.
pub fn tell_missed(call: OwnCall) {
    arena().confinement.missed.fetch_or(OwnCalls::of(&[call]).0, Relaxed);
    process::count_lost_event();
}

#[inline]
pub fn has_missed() -> bool {
    HAS_MISSED.load(Relaxed)
}

/// Goes before `prctl` and `seccomp`. Libraries also try those with arguments that fail, to see what the kernel has.
pub fn before(registers: &Registers) {
    const PR_SET_SECCOMP: u32 = 22;
    let &Registers { rax, rdi, rsi, rdx, .. } = registers;
    let forbidden = match (rax as u32, rdi as u32, rsi as u32) {
        (syscall::PRCTL, PR_SET_SECCOMP, 1) | (syscall::SECCOMP, 0, 0) => {
            IS_STRICT.store(true, Relaxed);
            None
        }
        (syscall::PRCTL, PR_SET_SECCOMP, 2) | (syscall::SECCOMP, 1, _) if rdx >= PAGE as u64 => {
            arena().confinement.filters.fetch_add(1, Relaxed);
            filter_at(rdx).map(seccomp::forbidden_by)
        }
        _ => return,
    };
    forbid(forbidden.unwrap_or(OwnCalls(u64::MAX)));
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

fn forbid(calls: OwnCalls) {
    /// A thread may be asleep in its call, or a signal handler may have jumped out of one.
    const MOST_NAPS: usize = 1000;
    if calls.contains(OwnCall::MapRings) && allows(OwnCall::MapRings) {
        ring::map_ahead();
    }
    arena().confinement.forbidden.fetch_or(calls.0, Relaxed);
    // The filter may be for all threads.
    if calls.0 & !FORBIDDEN.fetch_or(calls.0, SeqCst) != 0 {
        (0..MOST_NAPS).take_while(|_| CALLING.load(SeqCst) != 0).for_each(|_| sys::nap());
    }
}

/// The other threads are gone, and so are their calls.
pub fn forked() {
    CALLING.store(0, Relaxed);
}
