//! A child that tries system calls, to learn what this process's seccomp filters do to them.

use std::io;

use abi::own_calls::{OwnCall, OwnCalls};

use super::check;
use super::process::{self, Change};
use crate::Pid;

/// Those that a filter fails or kills for.
pub fn forbidden() -> OwnCalls {
    culprits(OwnCalls::ALL)
}

/// The name of a call that rvtrace makes too, if a filter keeps it from working at all.
pub fn lacked_by_agent() -> Option<&'static str> {
    use OwnCall::{BlockSignals, Discard, MapRings, Pid, Tid, UseHugePages};
    // SAFETY: it only asks.
    (unsafe { libc::prctl(libc::PR_GET_SECCOMP) } == libc::SECCOMP_MODE_FILTER as i32).then_some(())?;
    let (may_fail, must_succeed) =
        (OwnCalls::of(&[MapRings, Discard, UseHugePages]), OwnCalls::of(&[Pid, Tid, BlockSignals]));
    let is_fatal = |call| matches!(taste(OwnCalls::of(&[call])), Some(Change::Killed(_)));
    let mut refused = culprits(may_fail | must_succeed).iter();
    refused.find(|&call| must_succeed.contains(call) || is_fatal(call)).map(OwnCall::name)
}

fn culprits(calls: OwnCalls) -> OwnCalls {
    let has_bad = |calls| taste(calls).is_some_and(|end| !matches!(end, Change::Exited(0)));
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
