//! Runs a user's command beside the traced program, with none of that program's streams, signals or terminal.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use super::check;
use super::signal::SignalSet;
use crate::mutex::lock;
use crate::{Pid, procfs};

const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Those of the commands that run, or have left a process behind.
static SESSIONS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// Waits for the end of a command. Once it `is_overdue`, it is killed with its process group, which gives `None`.
pub fn run_apart(mut command: Command, is_overdue: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let detach = || {
        SignalSet::of([]).block_exactly();
        // SAFETY: it touches no memory.
        check(unsafe { libc::setsid() }).map(drop)
    };
    // SAFETY: the child makes only system calls.
    unsafe { command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).pre_exec(detach) };
    let mut child = {
        let mut sessions = lock(&SESSIONS);
        command.spawn().inspect(|child| _ = sessions.insert(child.id() as i32))?
    };
    let (group, mut pause) = (child.id() as i32, Duration::from_millis(1));
    let status = loop {
        match child.try_wait()? {
            Some(status) => break Some(status),
            None if is_overdue() => {
                // SAFETY: it touches no memory. The child is yet to be reaped, so the group is still its own.
                unsafe { libc::killpg(group, libc::SIGKILL) };
                break child.wait().map(|_| None)?;
            }
            None => std::thread::sleep(pause),
        }
        pause = LONGEST_PAUSE.min(2 * pause);
    };
    let is_in_session = |pid| procfs::session(pid) == Some(Pid(group));
    if !procfs::descendants(Pid::own()).into_iter().any(is_in_session) {
        lock(&SESSIONS).remove(&group);
    }
    Ok(status)
}

/// Whether a process is a command, or was started by one.
pub fn is_of_command(pid: Pid) -> bool {
    let sessions = lock(&SESSIONS);
    !sessions.is_empty() && procfs::session(pid).is_some_and(|session| sessions.contains(&session.0))
}
