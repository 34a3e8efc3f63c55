//! The inline back end: a runtime inside the program, jumps to it from each site, and rings back to the agent.
//!
//! A *family* is one program in one process together with its forks. It has an arena and a thread of the agent's,
//! which injects the runtime, detaches, and then serves the rings. An `execve` starts a new family.

pub mod arena;
mod arm;
mod attached;
mod drain;
mod exec;
mod family;
mod inject;
mod install;
mod late;
mod patch;
mod seccomp;
mod semaphores;
mod tasks;

pub use attached::{detach, join, start_pulse, stop_threads, visit};
pub use exec::start_family;
pub use family::{Asker, HeldThread, Inbox, Pause};
pub use seccomp::is_allowed;
