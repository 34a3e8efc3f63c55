//! Finds out which of rvtrace's own system calls the seccomp filters of a process forbid.

use std::fs;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use abi::arena::Confinement;
use abi::own_calls::{OwnCall, OwnCalls};
use abi::seccomp::{self, Filters, Instruction};
use foldhash::HashMap;

use crate::error::Unwatchable;
use crate::sys::ptrace::Tracee;
use crate::sys::taster;
use crate::{Pid, Tid, procfs};

/// Those that rvtrace has itself, and passes on. They cannot be read, but they can be tried.
pub fn own_filters() -> Filters {
    static OWN: LazyLock<Filters> = LazyLock::new(|| match procfs::seccomp(Pid::own().leader()) {
        (libc::SECCOMP_MODE_FILTER, count) => Filters::new(count, taster::forbidden()),
        _ => Filters::default(),
    });
    *OWN
}

/// Those of a task that is stopped in `execve`. They are among `inherited` unless one was added unseen.
pub fn of_new_program(tracee: Tracee, inherited: Filters) -> Result<Filters, Unwatchable> {
    of_thread(tracee, |count| Some(inherited).filter(|_| count <= inherited.count()), &mut HashMap::default())
}

/// Those of some threads that are stopped.
pub fn of_threads(threads: &[Tracee]) -> Result<Filters, Unwatchable> {
    let mut read = HashMap::default();
    threads.iter().try_fold(Filters::default(), |all, &thread| {
        // Filters are never removed, so a process of this sandbox that has as many as rvtrace has the same.
        let as_launched = |count| Some(own_filters()).filter(|own| own.count() == count && is_in_our_sandbox(thread.0));
        let one = of_thread(thread, as_launched, &mut read)?;
        Ok(Filters::new(all.count().max(one.count()), all.forbidden() | one.forbidden()))
    })
}

/// Only root outside a container can read them. Anybody else needs a `guess`, given their count.
fn of_thread(
    thread: Tracee,
    guess: impl FnOnce(u32) -> Option<Filters>,
    read: &mut HashMap<Vec<Instruction>, OwnCalls>,
) -> Result<Filters, Unwatchable> {
    let count = match procfs::seccomp(thread.0) {
        (libc::SECCOMP_MODE_DISABLED | libc::SECCOMP_MODE_FILTER, count) => count,
        _ => return Ok(Filters::STRICT),
    };
    let forbidden = (0..count).try_fold(OwnCalls::default(), |all, index| {
        let filter = thread.seccomp_filter(index).ok()?;
        Some(all | *read.entry(filter).or_insert_with_key(|filter| seccomp::forbidden_by(filter)))
    });
    let forbidden = forbidden.or_else(|| Some(guess(count)?.forbidden()));
    Ok(Filters::new(count, forbidden.ok_or(Unwatchable::UnknownFilter)?))
}

fn is_in_our_sandbox(tid: Tid) -> bool {
    let own = Pid::own().leader();
    let is_shared =
        |entry| fs::read_link(procfs::path(tid, entry)).ok() == fs::read_link(procfs::path(own, entry)).ok();
    is_shared("ns/mnt") && is_shared("ns/pid")
}

pub fn require(needed: OwnCalls, filters: Filters) -> Result<Filters, Unwatchable> {
    let lacking = needed.iter().find(|&call| filters.forbidden().contains(call));
    lacking.map_or(Ok(filters), |call| Err(Unwatchable::Filtered(call)))
}

/// Tells a runtime that has yet to start.
pub fn tell(filters: Filters, confinement: &Confinement) {
    confinement.inherited.store(filters.0, Relaxed);
    confinement.is_mute.store(filters.forbidden().contains(OwnCall::Wake).into(), Relaxed);
}

/// Whether a stopped thread is known to be allowed a call.
pub fn is_allowed(thread: Tracee, call: OwnCall) -> bool {
    of_threads(&[thread]).is_ok_and(|filters| !filters.forbidden().contains(call))
}
