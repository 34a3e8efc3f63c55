//! The code that runs at each site: a trampoline with the probe and the displaced instructions.
//!
//! The inline back end gets there by a jump, and the ptrace back end by a breakpoint. A module's trampolines are
//! made once, and then [linked](crate::Compiled::link) for each process that loads it.

mod image;
mod x86_64;

pub use image::Image;
pub(crate) use x86_64::Trampolines;
pub use x86_64::{Breakpoint, HOOK_BYTES, LateEntry, LateProbe, Linked, Moved, REACH, Watchpoint, jump, short_jump};
