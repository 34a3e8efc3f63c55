//! Starts or joins programs, installs probes and drains their events. It knows no logic: an [`Observer`] judges.

mod attach;
mod budget;
mod collect;
mod ebpf;
mod error;
mod hang;
mod inline;
mod invocation;
mod kernel;
mod launch;
mod life;
mod machine;
mod modules;
pub mod mutex;
mod observer;
mod process;
mod procfs;
mod ptrace;
mod run;
mod sharing;
mod stream;
mod sys;

pub use attach::{AttachError, Scope, Unattachable, attach};
pub use budget::Shedding;
pub use ebpf::EbpfError;
pub use error::{LaunchError, Unwatchable};
pub use hang::{
    Awaited, Blocker, Deadlock, DeadlockDetector, Inspector, Lookout, ProcessHandle, Sighted, Taking, Waiter,
};
pub use inline::{HeldThread, Pause};
pub use invocation::{Choice, Invocation};
pub use kernel::{Btf, Kernel};
pub use launch::{RerunEnd, Watcher, launch, rerun};
pub use machine::{Ability, Lack, Machine};
pub use modules::Prepared;
pub use observer::*;
pub use process::{Exit, Layout, LoadedModule, Pid, Process, Tid};
pub use procfs::numbers_in_stat;
pub use stream::{
    Batch, CodeAddress, Elapsed, Entry, Happening, ProcessKey, Program, StackId, Stacks, Thread, TimedLock, Value,
};
pub use stream::{Holding, SharedLayout, Threading};
pub use sys::command::run_apart;
pub use sys::process::identity;
