//! Splits this process in two: one half is to become the program, and must never hear of the other.

use std::io;
use std::ptr::null_mut;

use super::{check, process};
use crate::Pid;

/// The half in which [`split`] has returned.
pub enum Half {
    Original,
    /// It is in a session of its own, so nothing that a terminal sends reaches it.
    Watcher,
}

/// There must be no other thread, and all signals must be blocked.
///
/// The watcher is a grandchild, and is orphaned. But all orphans of a pid namespace go to its first process, so for that
/// one the child stays between them. It has no exit signal, and `wait` passes over such a child.
pub fn split() -> io::Result<Half> {
    let (is_first, mut is_subreaper) = (Pid::own().0 == 1, 0);
    // SAFETY: with one thread, a copy of the process may do anything. The child has the C library's record of its
    // parent's thread, which only `fork` looks at, and renews.
    unsafe {
        libc::prctl(libc::PR_GET_CHILD_SUBREAPER, &raw mut is_subreaper);
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 0);
        let child = check(libc::syscall(libc::SYS_clone, 0_usize, 0_usize, 0_usize, 0_usize, 0_usize))?;
        if child == 0 {
            libc::setsid();
            if libc::fork() == 0 {
                return Ok(Half::Watcher);
            }
            if is_first {
                libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0);
                libc::wait(null_mut());
                // Once its parent has run another program, even this child's end would send it a `SIGCHLD`.
                loop {
                    libc::pause();
                }
            }
            libc::_exit(0);
        }
        if !is_first {
            process::reap(Pid(child as i32));
        }
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, is_subreaper as libc::c_ulong);
    }
    Ok(Half::Original)
}

/// Lets a process that is no ancestor trace this one, where Yama would not. It lasts through `execve`.
pub fn admit_tracer(tracer: Pid) {
    // SAFETY: it touches no memory.
    unsafe { libc::prctl(libc::PR_SET_PTRACER, tracer.0 as libc::c_ulong) };
}
