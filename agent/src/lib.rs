//! Launches programs, installs probes and drains their events. It knows no logic: an [`Observer`] judges.

mod error;
mod observer;
mod process;

pub use error::LaunchError;
pub use observer::*;
pub use process::{Exit, Layout, LoadedModule, Pid, Process, Tid};

/// Runs `program` with the probes of `plan` until it ends. Every [`ProcessObserver`] has ended by the return.
///
/// Call it before starting any thread: it blocks the signals that it passes on, and threads inherit that.
pub fn launch(
    plan: probes::Plan,
    program: &std::ffi::OsStr,
    arguments: &[std::ffi::OsString],
    observer: std::sync::Arc<dyn Observer>,
) -> Result<Exit, LaunchError> {
    let _ = (plan, program, arguments, observer);
    todo!()
}
