//! Watches processes that are running already, and leaves them as they were.

mod ebpf;
mod end;
mod error;
mod target;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use error::{AttachError, Unattachable};

use probes::Backend;

use self::end::End;
use crate::{Observer, Pid, inline};

/// What to attach to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One process, and all that it starts from now on.
    Process(Pid),
    /// The processes of a control group, by its folder.
    Cgroup(PathBuf),
    /// All processes, and the kernel's own threads.
    System,
}

/// Watches `scope` with the probes of `plan` until the time is up, a signal asks for the end, or the process ends.
/// Every [`crate::ProcessObserver`] has ended by the return.
///
/// Call it before starting any thread: it blocks the signals that it waits for, and threads inherit that.
pub fn attach(
    plan: probes::Plan,
    scope: &Scope,
    duration: Option<Duration>,
    observer: Arc<dyn Observer>,
) -> Result<(), AttachError> {
    crate::sys::process::grow_heaps_in_large_steps();
    let (&Scope::Process(pid), false) = (scope, plan.backend() == Backend::Ebpf) else {
        return ebpf::attach(plan, scope, duration, observer);
    };
    let refused = |reason| AttachError::Process(pid, reason);
    let process = target::open(pid).map_err(refused)?;
    let end = End::new(Some(process)).map_err(|error| refused(error.into()))?;
    target::require_traceable(pid).map_err(refused)?;
    let run = inline::join(plan, pid, observer).map_err(refused)?;
    end.wait(duration);
    inline::detach(&run);
    Ok(())
}
