//! Puts the runtime and its probes into a process that is running, and takes the probes out again.
//!
//! rvtrace may be killed between any two of its system calls, so the process is sound after each. What is put into it
//! is first written in its [`ledger`], and the next attachment clears away whatever it finds there.

mod detach;
mod evict;
mod frames;
mod frozen;
mod furnish;
mod host;
mod join;
mod jumps;
mod ledger;
mod pulse;
mod quiet;
mod residue;

pub use detach::detach;
pub use frozen::{Frozen, stop_threads, visit};
pub use furnish::inject_after_exec;
pub use join::join;
pub use ledger::{Change, Ledger, Patch};
pub use pulse::start as start_pulse;
