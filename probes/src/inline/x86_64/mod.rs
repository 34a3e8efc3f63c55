//! All that the inline back end knows of x86-64 instructions.

mod assembler;
mod body;
mod branches;
mod expression;
mod fast_path;
mod frame;
mod islands;
mod landings;
mod late;
mod listing;
mod region;
mod steps;
mod stubs;
mod system_calls;
mod tail_calls;
mod trampolines;
mod windows;

pub use body::Body;
pub use late::{HOOK_BYTES, LateEntry, LateProbe};
pub use listing::Disassembly;
pub use trampolines::{Breakpoint, Linked, REACH, Trampolines, Watchpoint, jump, short_jump};
