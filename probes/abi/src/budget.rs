//! What probes and the agent share in a run that limits its overhead.
//!
//! A *gate* stands before some probes. It counts how often they run, and once it is closed they are skipped.

use core::sync::atomic::AtomicU64;

/// How many gates a run can have.
pub const GATES: usize = 1024;
/// A thread counts in a byte of its own, and turns to the [`Tallies`] each time that this overflows.
pub const PASSES_AT_ONCE: u64 = 1 << u8::BITS;

/// By the number of the gate.
#[repr(C)]
pub struct Tallies {
    /// The passes that the agent has yet to take.
    pub passes: [AtomicU64; GATES],
    /// Not 0 once it is closed.
    pub closed: [AtomicU64; GATES],
    /// The nanoseconds for which threads have waited for room, likewise.
    pub waited: AtomicU64,
}
