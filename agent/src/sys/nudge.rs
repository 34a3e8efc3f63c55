//! Waking a thread from a wait for tracees. That takes a signal with a handler, and `SIGCHLD` is the only one that is
//! never meant for the program.

use std::mem::zeroed;
use std::ptr::null_mut;

use super::signal::SignalSet;
use crate::Tid;

/// Lets nudges interrupt the calling thread.
///
/// From now on no `SIGCHLD` tells of a child that stops, since each breakpoint would send one to the main thread.
pub fn accept() {
    extern "C" fn handle(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel has filled it in.
        if unsafe { (*info).si_code } != libc::SI_TKILL {
            main_thread();
        }
    }
    // SAFETY: zeros are a valid `sigaction`, and the handler makes only system calls, which do not fail.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        (action.sa_sigaction, action.sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_NOCLDSTOP);
        libc::sigaction(libc::SIGCHLD, &raw const action, null_mut());
    }
    SignalSet::only(libc::SIGCHLD).unblock();
}

/// A nudge that comes just before the wait is lost, so repeat it until the thread has reacted.
pub fn send(thread: Tid) {
    // SAFETY: it touches no memory, and reaches only this process.
    unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread.0, libc::SIGCHLD) };
}

/// Has the main thread look at its children. It blocks the signal, so none is lost.
pub fn main_thread() {
    send(crate::Pid::own().leader());
}
