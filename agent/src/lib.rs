//! Launches programs, installs probes and drains their events. It knows no logic: an [`Observer`] judges.

mod error;
mod inline;
mod launch;
mod modules;
mod observer;
mod process;
mod procfs;
mod ptrace;
mod run;
mod stacks;
mod stream;
mod sys;

pub use error::{LaunchError, Unwatchable};
pub use launch::launch;
pub use observer::*;
pub use process::{Exit, Layout, LoadedModule, Pid, Process, Tid};
pub use stacks::{CodeAddress, StackId, Stacks};
pub use stream::{Batch, Elapsed, Entry, Happening, ProcessKey, Program, Thread, Value};
