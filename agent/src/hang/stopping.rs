//! Gets the registers of threads, which `/proc` does not show, whether or not a back end traces them already.

use std::io;

use super::Inspector;
use crate::inline::{stop_threads, visit};
use crate::sys::ptrace::ThreadState;
use crate::{Pid, Tid, procfs};

impl Inspector {
    /// Runs `work` while a process, or `only` one of its threads, is stopped. The threads are in order of age.
    pub(super) fn while_stopped<T: Send + 'static>(
        &self,
        pid: Pid,
        only: Option<Tid>,
        work: impl FnOnce(&[ThreadState]) -> T + Send + 'static,
    ) -> io::Result<T> {
        let supervisor = &self.run.supervisor;
        let tid = only.or_else(|| procfs::living_task(pid)).ok_or_else(procfs::gone)?;
        let is_wanted = move |tid: Tid| only.is_none_or(|only| only == tid);
        let result = if procfs::is_traced_by_agent(tid) {
            let tids = || procfs::tasks(pid).filter(|&tid| is_wanted(tid)).collect();
            supervisor.holding(tid, || work(&supervisor.states_of_held(tids())))
        } else {
            supervisor.keep_to_itself(pid).and_then(|_claim| {
                visit(pid, move || {
                    let stopped = stop_threads(pid, is_wanted)?;
                    Ok(work(&Vec::from_iter(stopped.0.iter().filter_map(|tracee| tracee.state().ok()))))
                })?
            })
        };
        result.map_err(|reason| io::Error::other(reason.to_string()))
    }
}
