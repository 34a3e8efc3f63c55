//! What the code of sites calls. It does in the kernel what the runtime does in a program, and says the same.
//!
//! A function that takes an array of places is a routine, which a program has once. Any other writes its code where it
//! is called.

pub mod built_ins;
pub mod calls;
pub mod files;
pub mod holds;
pub mod lifecycle;
pub mod locks;
pub mod marks;
pub mod memory;
mod path;
pub mod ring;
pub mod rust_locks;
pub mod sharing;
pub mod stack;
pub mod text;
pub mod thread;
pub mod timing;
