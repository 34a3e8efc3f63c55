//! A thread's own view of the [gates](abi::budget). Only the probes of a run that limits its overhead use it.

use core::mem::offset_of;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use abi::budget::{GATES, PASSES_AT_ONCE};
use abi::call::Registers;

use crate::process::arena;
use crate::thread::Thread;
use crate::x86_64;

/// Generated code finds it through GS, whichever thread's block is there.
#[repr(C)]
pub struct Gates {
    closed: [AtomicU8; GATES],
    passes: [AtomicU8; GATES],
}

/// Where it is in any block.
pub const OFFSET: usize = offset_of!(Thread, gates);

#[unsafe(export_name = "rvtrace_gate_offsets")]
static OFFSETS: [u32; 2] = [(OFFSET + offset_of!(Gates, closed)) as u32, (OFFSET + offset_of!(Gates, passes)) as u32];

impl Gates {
    pub const fn new() -> Self {
        Self { closed: [const { AtomicU8::new(0) }; _], passes: [const { AtomicU8::new(0) }; _] }
    }
}

/// The thread's count for a gate has overflowed.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_tally(_: &Registers, gate: usize) {
    let (shared, gate) = (&arena().tallies, gate % GATES);
    // SAFETY: even the block that is nobody's has them.
    let own = unsafe { &*x86_64::current_block().byte_add(OFFSET).cast::<Gates>() };
    shared.passes[gate].fetch_add(PASSES_AT_ONCE, Relaxed);
    own.closed[gate].store((shared.closed[gate].load(Relaxed) != 0).into(), Relaxed);
}
