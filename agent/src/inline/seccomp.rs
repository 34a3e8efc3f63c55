//! Refuses a process whose seccomp filters would kill it for a system call that rvtrace has it make.

use std::fs;
use std::sync::LazyLock;

use abi::call::syscall::{OF_ATTACHMENT, OF_START};
use foldhash::HashSet;
use libc::sock_filter;

use crate::error::Unwatchable;
use crate::sys::ptrace::{Registers, Tracee};
use crate::sys::taster::{self, Call};
use crate::{Pid, Tid, procfs};

/// The result of a call that the kernel goes on with through `restart_syscall`.
pub const RESTART_BLOCK: i64 = -516;
const RESTART_UNLESS_HANDLED: i64 = -514;
const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;

/// The threads are stopped.
pub fn require_tolerance(threads: &[Tracee]) -> Result<(), Unwatchable> {
    let mut tolerant = HashSet::default();
    let refusal = threads.iter().try_for_each(|&thread| check(thread, &OF_ATTACHMENT, &mut tolerant));
    // The stop itself may lead to a call that is forbidden.
    for &thread in threads.iter().filter(|_| refusal.is_err()) {
        let registers = thread.registers()?;
        if registers.orig_rax as i64 >= 0 && registers.rax as i64 == RESTART_BLOCK {
            thread.set_registers(&Registers { rax: RESTART_UNLESS_HANDLED as u64, ..registers })?;
        }
    }
    refusal
}

/// For a program that a launch starts. Filters that it has from rvtrace cannot be read, but they can be tried.
pub fn require_start(thread: Tracee) -> Result<(), Unwatchable> {
    static FATAL: LazyLock<Option<Call>> = LazyLock::new(|| taster::first_fatal(&taster::OF_START));
    if has_only_our_filters(thread.0) {
        return FATAL.map_or(Ok(()), |call| Err(filtered(call.name)));
    }
    check(thread, &OF_START, &mut HashSet::default())
}

fn filtered(name: &str) -> Unwatchable {
    Unwatchable::Filtered(format!("`{name}`"))
}

fn check(thread: Tracee, calls: &[u32], tolerant: &mut HashSet<Vec<(u16, u8, u8, u32)>>) -> Result<(), Unwatchable> {
    let count = match procfs::seccomp(thread.0) {
        (libc::SECCOMP_MODE_DISABLED, _) => return Ok(()),
        (libc::SECCOMP_MODE_FILTER, count) => count,
        _ => return Err(Unwatchable::Filtered("nearly every system call".into())),
    };
    for index in 0..count {
        let Ok(filter) = thread.seccomp_filter(index) else {
            // Nobody in a container can read a filter. But a process there that has added none is as a launched one.
            let is_as_launched = has_only_our_filters(thread.0) && shares_our_namespaces(thread.0);
            return if is_as_launched { Ok(()) } else { Err(Unwatchable::UnknownFilter) };
        };
        let is_new = tolerant.insert(filter.iter().map(|it| (it.code, it.jt, it.jf, it.k)).collect());
        if let Some(number) = calls.iter().copied().find(|&number| is_new && may_harm(&filter, number)) {
            let name = probes::system_calls::all().find(|&(_, own)| own == number).map_or("", |(name, _)| name);
            return Err(filtered(name));
        }
    }
    Ok(())
}

/// Filters are inherited and never removed, so a process of this sandbox that has as many as rvtrace has the same.
fn has_only_our_filters(tid: Tid) -> bool {
    let own = procfs::seccomp(Pid::own().leader());
    own.0 == libc::SECCOMP_MODE_FILTER && procfs::seccomp(tid) == own
}

fn shares_our_namespaces(tid: Tid) -> bool {
    let own = Pid::own().leader();
    let is_shared =
        |entry| fs::read_link(procfs::path(tid, entry)).ok() == fs::read_link(procfs::path(own, entry)).ok();
    is_shared("ns/mnt") && is_shared("ns/pid")
}

/// Whether a filter may do worse to a call than fail it, for some arguments. `None` is a value that depends on those.
fn may_harm(filter: &[sock_filter], number: u32) -> bool {
    use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET};
    let (mut pending, mut seen) = (vec![(0, None)], HashSet::default());
    while let Some((index, value)) = pending.pop() {
        let Some(&sock_filter { code, jt, jf, k }) = filter.get(index) else { return true };
        if !seen.insert((index, value)) {
            continue;
        }
        let (next, class, rest) = (index + 1, u32::from(code) & 7, u32::from(code) & !7);
        match (class, rest) {
            (BPF_RET, 0) if is_harmless(k) => {}
            (BPF_RET, _) => return true,
            (BPF_LD, BPF_ABS) => pending.push((next, [number, AUDIT_ARCH_X86_64].get(k as usize / 4).copied())),
            (BPF_ALU, BPF_AND) => pending.push((next, value.map(|value| value & k))),
            (BPF_JMP, BPF_JA) => pending.push((next + k as usize, value)),
            (BPF_JMP, test) => {
                let holds = value.and_then(|value| match test {
                    BPF_JEQ => Some(value == k),
                    BPF_JGT => Some(value > k),
                    BPF_JGE => Some(value >= k),
                    BPF_JSET => Some(value & k != 0),
                    _ => None,
                });
                let ways = [(true, jt), (false, jf)].into_iter().filter(|&(way, _)| holds != Some(!way));
                pending.extend(ways.map(|(_, skip)| (next + usize::from(skip), value)));
            }
            _ => pending.push((next, None)),
        }
    }
    false
}

fn is_harmless(verdict: u32) -> bool {
    use libc::{SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, SECCOMP_RET_LOG, SECCOMP_RET_TRACE};
    let action = verdict & libc::SECCOMP_RET_ACTION_FULL;
    matches!(action, SECCOMP_RET_ALLOW | SECCOMP_RET_LOG | SECCOMP_RET_ERRNO | SECCOMP_RET_TRACE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_harmed_if_any_arguments_lead_to_a_kill() {
        let (load, equal, end) = (0x20, 0x15, 0x06);
        let filter = [
            (load, 0, 0, 4),
            (equal, 0, 7, AUDIT_ARCH_X86_64),
            (load, 0, 0, 0),
            (equal, 5, 0, 319),
            (equal, 5, 0, 25),
            (equal, 0, 2, 9),
            (load, 0, 0, 32),
            (equal, 1, 0, 7),
            (end, 0, 0, libc::SECCOMP_RET_ALLOW),
            (end, 0, 0, libc::SECCOMP_RET_KILL_PROCESS),
            (end, 0, 0, libc::SECCOMP_RET_ERRNO | 1),
        ];
        let filter = filter.map(|(code, jt, jf, k)| sock_filter { code, jt, jf, k });
        assert_eq!([3, 9, 25, 319].map(|number| may_harm(&filter, number)), [false, true, false, true]);
    }
}
