//! A child that tries system calls, to learn what this process's seccomp filters do to them.

use std::io;

use abi::own_calls::{OwnCall, OwnCalls};

use super::check;
use super::process::{self, Change};
use crate::Pid;

/// Those that a filter fails or kills for.
pub fn forbidden() -> OwnCalls {
    culprits(OwnCalls::such_that(|_| true), |end| !matches!(end, Change::Exited(0)))
}

/// The first that a filter kills for, of those that rvtrace's own allocator and threads make too.
pub fn fatal_to_agent() -> Option<OwnCall> {
    let calls = OwnCalls::of(&[OwnCall::MapRings, OwnCall::Discard, OwnCall::UseHugePages]);
    let is_fatal = |end| matches!(end, Change::Killed(libc::SIGSYS));
    let first = culprits(calls, is_fatal).iter().next()?;
    // The child's own `prctl` comes before any.
    Some(if taste(OwnCalls::default()).is_some_and(is_fatal) { OwnCall::ThreadName } else { first })
}

fn culprits(calls: OwnCalls, is_bad: fn(Change) -> bool) -> OwnCalls {
    let has_bad = |calls| taste(calls).is_some_and(is_bad);
    let has_any = has_bad(calls);
    OwnCalls::such_that(|call| has_any && calls.contains(call) && has_bad(OwnCalls::of(&[call])))
}

/// How a child ends that makes them all. Its status is 1 if any is refused.
fn taste(calls: OwnCalls) -> Option<Change> {
    // SAFETY: the child has a copy of this memory, and makes only system calls. Its end sends no signal.
    let child = check(unsafe { libc::syscall(libc::SYS_clone, 0_usize, 0_usize) }).ok()?;
    if child == 0 {
        // SAFETY: as above. The child leaves no core file.
        unsafe {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            let refused = calls.iter().filter(|&call| is_refused(call)).count();
            libc::_exit((refused > 0).into());
        }
    }
    process::wait(Some(Pid(child as i32)), libc::WEXITED).map(|(_, change)| change)
}

fn is_refused(call: OwnCall) -> bool {
    let [first, second, third, fourth, fifth, sixth] = call.with(&[]);
    // SAFETY: each address, length, process and signal is 0, so there is nothing to act on.
    let result = unsafe { libc::syscall(call.number().into(), first, second, third, fourth, fifth, sixth) };
    // The kernel has other answers to those.
    result < 0 && matches!(io::Error::last_os_error().raw_os_error(), Some(libc::EPERM | libc::EACCES | libc::ENOSYS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_own_call_has_the_number_of_its_name() {
        for call in OwnCall::ALL {
            assert!(probes::system_calls::all().any(|known| known == (call.name(), call.number())), "{call:?}");
        }
    }
}
