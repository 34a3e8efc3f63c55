//! Finds out which of rvtrace's own system calls the seccomp filters of a process forbid.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use abi::arena::Confinement;
use abi::own_calls::{OwnCall, OwnCalls};
use abi::seccomp::{self, Instruction};
use foldhash::HashMap;

use crate::error::Unwatchable;
use crate::sys::ptrace::{Registers, Tracee};
use crate::sys::taster;
use crate::{Pid, Tid, procfs};

/// The result of a call that the kernel goes on with through `restart_syscall`.
pub const RESTART_BLOCK: i64 = -516;
const RESTART_UNLESS_HANDLED: i64 = -514;

/// What is known of some filters.
#[derive(Clone, Copy, Default)]
pub struct Filters {
    count: u32,
    forbidden: OwnCalls,
}

impl Filters {
    /// Those that rvtrace has itself, and passes on. They cannot be read, but they can be tried.
    pub fn own() -> Self {
        static OWN: LazyLock<Filters> = LazyLock::new(|| match procfs::seccomp(Pid::own().leader()) {
            (libc::SECCOMP_MODE_FILTER, count) => Filters { count, forbidden: taster::forbidden() },
            _ => Filters::default(),
        });
        *OWN
    }

    /// All that the processes of a family have had.
    pub fn of_family(confinement: &Confinement) -> Self {
        Self { count: confinement.filters.load(Relaxed), forbidden: OwnCalls(confinement.forbidden.load(Relaxed)) }
    }

    /// Those of a task that is stopped in `execve`. They are among `inherited` unless one was added unseen.
    pub fn of_new_program(tracee: Tracee, inherited: Self) -> Result<Self, Unwatchable> {
        Self::of(tracee, |count| Some(inherited).filter(|_| count <= inherited.count), &mut HashMap::default())
    }

    /// Those of some threads that are stopped.
    pub fn of_threads(threads: &[Tracee]) -> Result<Self, Unwatchable> {
        let mut read = HashMap::default();
        threads.iter().try_fold(Self::default(), |all, &thread| {
            // Filters are never removed, so a process of this sandbox that has as many as rvtrace has the same.
            let as_launched = |count| Some(Self::own()).filter(|own| own.count == count && is_in_our_sandbox(thread.0));
            let one = Self::of(thread, as_launched, &mut read)?;
            Ok(Self { count: all.count.max(one.count), forbidden: OwnCalls(all.forbidden.0 | one.forbidden.0) })
        })
    }

    /// Only root outside a container can read them. Anybody else needs a `guess`, given their count.
    fn of(
        thread: Tracee,
        guess: impl FnOnce(u32) -> Option<Self>,
        read: &mut HashMap<Vec<Instruction>, OwnCalls>,
    ) -> Result<Self, Unwatchable> {
        let count = match procfs::seccomp(thread.0) {
            (libc::SECCOMP_MODE_DISABLED | libc::SECCOMP_MODE_FILTER, count) => count,
            _ => return Ok(Self { count: 0, forbidden: OwnCalls(u64::MAX) }),
        };
        let forbidden = (0..count).try_fold(0, |all, index| {
            let filter = thread.seccomp_filter(index).ok()?;
            Some(all | read.entry(filter).or_insert_with_key(|filter| seccomp::forbidden_by(filter)).0)
        });
        let forbidden = forbidden.map(OwnCalls).or_else(|| Some(guess(count)?.forbidden));
        Ok(Self { count, forbidden: forbidden.ok_or(Unwatchable::UnknownFilter)? })
    }

    pub fn allowing(self, needed: OwnCalls) -> Result<Self, Unwatchable> {
        needed
            .iter()
            .find(|&call| self.forbidden.contains(call))
            .map_or(Ok(self), |call| Err(Unwatchable::Filtered(call)))
    }

    /// Tells a runtime that has yet to start.
    pub fn tell(self, confinement: &Confinement) {
        confinement.filters.store(self.count, Relaxed);
        confinement.forbidden.store(self.forbidden.0, Relaxed);
    }
}

fn is_in_our_sandbox(tid: Tid) -> bool {
    let own = Pid::own().leader();
    let is_shared =
        |entry| fs::read_link(procfs::path(tid, entry)).ok() == fs::read_link(procfs::path(own, entry)).ok();
    is_shared("ns/mnt") && is_shared("ns/pid")
}

/// A stop in a timed wait leads to `restart_syscall`. If that may be forbidden, the thread begins its wait again.
pub fn avoid_restart(thread: Tracee, registers: &Registers) -> io::Result<()> {
    let is_allowed =
        || Filters::of_threads(&[thread]).is_ok_and(|filters| !filters.forbidden.contains(OwnCall::Restart));
    if registers.orig_rax as i64 >= 0 && registers.rax as i64 == RESTART_BLOCK && !is_allowed() {
        thread.set_registers(&Registers { rax: RESTART_UNLESS_HANDLED as u64, ..*registers })?;
    }
    Ok(())
}
