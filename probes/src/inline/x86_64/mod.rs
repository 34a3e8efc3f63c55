//! The x86-64 code of trampolines.

mod assembler;
mod expression;
mod fast_path;
mod frame;
mod gates;
mod holding;
mod islands;
mod late;
mod mid_function;
mod region;
mod steps;
mod stubs;
mod trampolines;
mod windows;

pub use late::{HOOK_BYTES, LateEntry, LateProbe};
pub use trampolines::{Breakpoint, Linked, Moved, REACH, Trampolines, Watchpoint, jump, short_jump};
