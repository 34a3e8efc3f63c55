//! Reads a module's x86-64 code, for every back end.

mod access;
mod body;
pub mod branches;
mod cancellation;
pub mod flow;
pub mod landings;
pub mod listing;
pub mod operand;
mod system_calls;
mod tail_calls;

pub use access::Trap;
pub use body::Body;
pub use listing::Disassembly;
pub use system_calls::is_lifecycle;
