//! All that the inline back end knows of x86-64 instructions.

mod assembler;
mod body;
mod expression;
mod fast_path;
mod frame;
mod landings;
mod listing;
mod stubs;
mod system_calls;
mod trampolines;
mod windows;

pub use body::Body;
pub use listing::Disassembly;
pub use trampolines::{Linked, REACH, Trampolines};
