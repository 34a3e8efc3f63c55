//! A child that tries system calls, to learn what this process's seccomp filters do to them.

use std::io;

use libc::{MADV_DONTDUMP, MADV_DONTNEED, MADV_HUGEPAGE, MADV_WIPEONFORK, MFD_ALLOW_SEALING, MFD_CLOEXEC, c_long};

use super::check;
use super::process::{self, Change};
use crate::Pid;

/// A call with its real flags, since a filter may look at those, but with no memory to act on.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub name: &'static str,
    number: c_long,
    arguments: [usize; 4],
}

const MREMAP: Call = call("mremap", libc::SYS_mremap, [0, 0, 0, libc::MREMAP_MAYMOVE as usize]);
const MEMFD_CREATE: Call =
    call("memfd_create", libc::SYS_memfd_create, [0, (MFD_CLOEXEC | MFD_ALLOW_SEALING) as usize, 0, 0]);

/// Those that [start a program's probes](abi::call::syscall::OF_START).
pub const OF_START: [Call; 7] = [
    MREMAP,
    madvise(MADV_WIPEONFORK),
    madvise(MADV_DONTDUMP),
    call("getpid", libc::SYS_getpid, [0; 4]),
    call("getppid", libc::SYS_getppid, [0; 4]),
    call("gettid", libc::SYS_gettid, [0; 4]),
    MEMFD_CREATE,
];
/// Those of them that must also succeed.
pub const VITAL: [Call; 2] = [MREMAP, MEMFD_CREATE];
/// Those that rvtrace's own allocator and threads make.
pub const OF_AGENT: [Call; 3] = [MREMAP, madvise(MADV_DONTNEED), madvise(MADV_HUGEPAGE)];

const fn call(name: &'static str, number: c_long, arguments: [usize; 4]) -> Call {
    Call { name, number, arguments }
}

const fn madvise(advice: libc::c_int) -> Call {
    call("madvise", libc::SYS_madvise, [0, 0, advice as usize, 0])
}

/// The first that a filter kills for.
pub fn first_fatal(calls: &[Call]) -> Option<Call> {
    first(calls, |end| matches!(end, Change::Killed(libc::SIGSYS)))
}

/// The first that a filter fails.
pub fn first_failing(calls: &[Call]) -> Option<Call> {
    first(calls, |end| matches!(end, Change::Exited(1)))
}

fn first(calls: &[Call], is_bad: fn(Change) -> bool) -> Option<Call> {
    let has_bad = |calls: &[Call]| taste(calls).is_some_and(is_bad);
    has_bad(calls).then(|| calls.iter().copied().find(|&call| has_bad(&[call])))?
}

/// How a child ends that makes them all. Its status is 1 if any is refused.
fn taste(calls: &[Call]) -> Option<Change> {
    // SAFETY: the child has a copy of this memory, and makes only system calls. Its end sends no signal.
    let child = check(unsafe { libc::syscall(libc::SYS_clone, 0_usize, 0_usize) }).ok()?;
    if child == 0 {
        // SAFETY: as above. The child leaves no core file.
        unsafe {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            let refused = calls.iter().filter(|&&call| is_refused(call)).count();
            libc::_exit((refused > 0).into());
        }
    }
    process::wait(Some(Pid(child as i32)), libc::WEXITED).map(|(_, change)| change)
}

fn is_refused(Call { number, arguments: [first, second, third, fourth], .. }: Call) -> bool {
    // SAFETY: no call has any memory to change.
    let result = unsafe { libc::syscall(number, first, second, third, fourth) };
    // Those two are the kernel's own answers to a null address.
    result < 0 && !matches!(io::Error::last_os_error().raw_os_error(), Some(libc::EFAULT | libc::EINVAL))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_of_a_start_is_tried() {
        let mut numbers = Vec::from(OF_START.map(|call| call.number as u32));
        numbers.dedup();
        assert_eq!(numbers, abi::call::syscall::OF_START);
    }
}
