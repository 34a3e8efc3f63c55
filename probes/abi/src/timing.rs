//! A *span* is a wait for a lock, or a hold of one, that has just ended. The probe that ends it keeps it for its steps.

use crate::record::HOLD_WORDS;

/// Its nanoseconds, and then its [hold](crate::record).
pub const SPAN_WORDS: usize = 1 + HOLD_WORDS;
/// The index of its nanoseconds.
pub const NANOSECONDS: usize = 0;
/// The index of the lock.
pub const LOCK: usize = 1;
/// The index of the return address of the call that asked for the lock.
pub const CALLER: usize = 2;

/// How a call that takes a lock is timed.
pub mod start {
    /// The hold begins now.
    pub const HOLDS: u64 = 0;
    /// The hold begins when the call returns.
    pub const SLEEPS: u64 = 1;
    /// Likewise, and the time until then is a wait.
    pub const WAITS: u64 = 2;
    /// As `HOLDS`, unless a call for contention follows. Then it is as `WAITS`.
    pub const MAY_WAIT: u64 = 3;
}
