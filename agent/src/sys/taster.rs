//! A child that tries system calls, to learn whether this process's seccomp filters would kill for one.

use super::check;
use super::process::{self, Change};
use crate::Pid;

/// The first of the calls that [start a program's probes](abi::call::syscall::OF_START) to be fatal.
pub fn first_fatal(calls: &[u32]) -> Option<u32> {
    is_fatal(calls).then(|| calls.iter().copied().find(|&call| is_fatal(&[call])))?
}

fn is_fatal(calls: &[u32]) -> bool {
    // SAFETY: the child has a copy of this memory, and makes only system calls. Its end sends no signal.
    let Ok(child) = check(unsafe { libc::syscall(libc::SYS_clone, 0_usize, 0_usize) }) else { return false };
    if child == 0 {
        // SAFETY: as above. The child leaves no core file.
        unsafe {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            calls.iter().for_each(|&call| make(call.into()));
            libc::_exit(0);
        }
    }
    matches!(process::wait(Some(Pid(child as i32)), libc::WEXITED), Some((_, Change::Killed(libc::SIGSYS))))
}

/// It has the flags that the runtime gives it, since a filter may look at those.
fn make(call: libc::c_long) {
    // SAFETY: the name is a string, and no call has any memory to change.
    unsafe {
        match call {
            libc::SYS_memfd_create => {
                libc::syscall(call, c"rvtrace".as_ptr(), libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING)
            }
            libc::SYS_madvise => {
                libc::syscall(call, 0_usize, 0_usize, libc::MADV_WIPEONFORK);
                libc::syscall(call, 0_usize, 0_usize, libc::MADV_DONTDUMP)
            }
            _ => libc::syscall(call, 0_usize, 0_usize, 0_usize, libc::MREMAP_MAYMOVE),
        };
    }
}
