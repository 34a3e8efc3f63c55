//! What an attachment leaves in a process, written down there so that any later rvtrace can take it away.
//!
//! One version of rvtrace reads what another wrote, so nothing here may change, nor may the place of
//! [`Header::agent`](crate::arena::Header::agent) or [`Header::footprint`](crate::arena::Header::footprint).

use core::sync::atomic::AtomicU64;

/// The name of an attachment's arena, by which `/proc/PID/maps` shows it.
pub const ARENA_NAME: &str = "rvtrace-attached";
/// Past this many, the runtime's mappings are not written down.
pub const MOST_MAPPINGS: usize = 1 << 16;

/// The stretch of memory that starts with the arena's header. Each is in bytes from there.
#[repr(C)]
pub struct Footprint {
    /// Its end; 0 until the others are set.
    pub length: AtomicU64,
    /// A count, and that many changes to code. Each change is written down before it is made.
    pub changes: AtomicU64,
    /// The [`Mappings`].
    pub mappings: AtomicU64,
}

/// The private memory that the runtime has mapped elsewhere.
#[repr(C)]
pub struct Mappings {
    /// How many entries have been taken.
    pub count: AtomicU64,
    /// Whether a function of the runtime was ever made the handler of `SIGTRAP`.
    pub has_handler: AtomicU64,
    /// Each is a length, which is 0 once it is unmapped, and an address.
    pub entries: [[AtomicU64; 2]; MOST_MAPPINGS],
}
