//! The code that runs inside a traced program.
//!
//! Its rules:
//! - No libc, allocator, descriptor or thread-local storage, and about 1 KiB of stack. A thread finds its state
//!   through the GS base.
//! - It never panics: the image does not link if it could.
//! - A signal handler may enter it at any instruction, and may never return.
//! - It reads only memory that the probed function is about to read, or that the kernel has called readable.
//! - It makes no system call that a seccomp filter forbids.
//! - Its working state is private to the process. Only rings are shared, and nothing in them is trusted.
//! - Every wait ends once the agent is dead. In an attached process, nothing waits for room for an event, nor
//!   for an agent that is stopped.
//!
//! `probes/build.rs` compiles this crate to a freestanding image, with `--cfg image`.

#![no_std]
#![cfg_attr(image, no_main)]
#![expect(unsafe_code, reason = "it runs on raw memory inside another program")]

mod allowance;
mod attachment;
mod built_ins;
mod calls;
mod cancellation;
mod confinement;
mod depth;
mod events;
mod exec;
mod files;
mod gates;
mod held;
mod known_stacks;
mod lifecycle;
mod locks;
mod losses;
mod marks;
mod memory;
mod own_code;
mod patience;
mod process;
mod readable;
mod returns;
mod ring;
mod rust_locks;
mod seen;
mod service;
mod sharing;
mod signals;
mod stack;
mod stamp;
mod surroundings;
mod sys;
mod text;
mod thread;
mod timing;
mod unmapping;
mod verdicts;
mod x86_64;

#[cfg(image)]
mod freestanding;
