//! The code that runs inside a traced program.
//!
//! Its rules:
//! - No libc, allocator, descriptor or thread-local storage, and under 1 KiB of stack. A thread finds its state
//!   through the GS base.
//! - It never panics: the image does not link if it could.
//! - A signal handler may enter it at any instruction, and may never return.
//! - It reads only memory that the probed function is about to read, or that the kernel has called readable.
//! - Its working state is private to the process. Only rings are shared, and nothing in them is trusted.
//! - Every wait ends once the agent is dead.
//!
//! `probes/build.rs` compiles this crate to a freestanding image, with `--cfg image`.

#![no_std]
#![cfg_attr(image, no_main)]
#![expect(unsafe_code, reason = "it runs on raw memory inside another program")]

mod calls;
mod exec;
mod held;
mod lifecycle;
mod locks;
mod memory;
mod process;
mod ring;
mod seen;
mod stack;
mod stamp;
mod sys;
mod thread;
mod x86_64;

#[cfg(image)]
mod freestanding;
