//! The processes that are left when the launched one has ended.

use std::time::{Duration, Instant};

use crate::run::Run;
use crate::sys::command;
use crate::{Pid, procfs};

const POLL: Duration = Duration::from_millis(5);
/// How long they get to end, and how long if all of them sleep.
const GRACE: Duration = Duration::from_millis(250);
const GRACE_ASLEEP: Duration = Duration::from_millis(20);

/// Those that the run is about.
pub fn find(run: &Run) -> Vec<Pid> {
    let is_meant = |&pid: &Pid| procfs::is_running(pid) && !command::is_of_command(pid) && run.is_about(pid);
    procfs::descendants(Pid::own()).into_iter().filter(is_meant).collect()
}

/// Waits a little for helpers that end because their parent has, as that of Python's `multiprocessing` does.
pub fn let_end(run: &Run) {
    let (start, mut last_busy) = (Instant::now(), Instant::now());
    while start.elapsed() < GRACE
        && let left @ [_, ..] = &find(run)[..]
    {
        if left.iter().any(|&pid| procfs::tasks(pid).any(procfs::is_runnable)) {
            last_busy = Instant::now();
        } else if last_busy.elapsed() > GRACE_ASLEEP {
            return;
        }
        std::thread::sleep(POLL);
    }
}
