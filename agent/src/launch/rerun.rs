//! Runs a program once more, apart from the terminal, and leaves none of its processes behind.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::{exec_error, stand_in, start};
use crate::modules::Catalog;
use crate::run::Run;
use crate::sys::child::{Surroundings, Waiting};
use crate::sys::inherited::Inherited;
use crate::sys::process::{self, Change, PidFd};
use crate::sys::signal::{self, SignalSet};
use crate::{LaunchError, Observer, Pid, procfs};

const POLL: Duration = Duration::from_millis(10);
/// A process that is stuck in the kernel may not end at once, and one that forks may take several rounds.
const MOST_KILLINGS: usize = 200;

/// Why a rerun has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RerunEnd {
    /// The program has.
    Exited,
    /// Its caller had seen enough.
    Stopped,
    /// A signal asked rvtrace to end.
    Interrupted,
}

/// Runs `program` again after [`launch`](super::launch), in a session of its own with `/dev/null` for its streams, until it
/// ends or `is_over`. The plan must not be for eBPF. A thread that has sent a dependency waits for its [`crate::Pause`].
pub fn rerun(
    plan: probes::Plan,
    program: &OsStr,
    arguments: &[OsString],
    observer: Arc<dyn Observer>,
    is_over: impl Fn() -> bool,
) -> Result<RerunEnd, LaunchError> {
    let unwatchable = |reason| LaunchError::Unwatchable(program.into(), reason);
    let Waiting { pid, gate, failure } = Waiting::fork(program, arguments, Inherited::set_aside(), Surroundings::Apart)
        .map_err(|error| unwatchable(error.into()))?;
    let mut run = Run::new(Catalog::new(plan), observer, process::raise_limits());
    run.pauses = true;
    let run = Arc::new(run);
    run.supervisor.spare(pid);
    let started = start(&run, None, pid, gate);
    let endings = SignalSet::of([SIGINT, SIGTERM, SIGQUIT, SIGHUP].into_iter().filter(|&it| !signal::is_ignored(it)));
    let end = loop {
        stand_in::reap_orphans(pid);
        if matches!(process::peek(pid), Some(Change::Exited(_) | Change::Killed(_))) {
            break RerunEnd::Exited;
        } else if is_over() {
            break RerunEnd::Stopped;
        } else if endings.wait(Some(POLL)).is_some() {
            break RerunEnd::Interrupted;
        }
    };
    // The first run may have left processes too, and those stay. A daemon has left the session, but is still watched.
    kill_all(|other| other == pid || procfs::session(other) == Some(pid));
    run.finish();
    let daemons = run.survivors();
    let is_of_daemon = |other: Pid| daemons.iter().any(|&daemon| procfs::is_within(daemon, other.leader()));
    kill_all(is_of_daemon);
    run.supervisor.finish();
    process::reap(pid);
    stand_in::reap_orphans(pid);
    match started {
        Err(reason) if !reason.is_death() => Err(unwatchable(reason)),
        Err(_) => failure.read().map_or(Ok(end), |error| Err(exec_error(program.into(), error))),
        Ok(()) => Ok(end),
    }
}

/// Kills some of this process's descendants.
fn kill_all(is_meant: impl Fn(Pid) -> bool) {
    for _ in 0..MOST_KILLINGS {
        let is_victim =
            |pid: Pid| procfs::is_running(pid) && is_meant(pid) && procfs::is_within(Pid::own(), pid.leader());
        // Each is judged after it has been opened, so that a later process with its pid cannot be hit.
        let open = |pid| PidFd::open(pid).ok().filter(|_| is_victim(pid));
        let victims = Vec::from_iter(procfs::descendants(Pid::own()).into_iter().filter_map(open));
        if victims.iter().filter(|victim| victim.signal(libc::SIGKILL).is_ok()).count() == 0 {
            return;
        }
        std::thread::sleep(POLL);
    }
}
