//! Hides interruptions from system calls that the kernel does not restart, such as `epoll_wait`.
//!
//! They fail with `EINTR` when the tracer stops a thread, and also for a signal that is ignored, since the kernel
//! discards none that is sent to a tracee. A call that is restarted waits its whole time again, so it is followed to
//! its end lest a stream of signals keep it from ever timing out.

use std::io;
use std::time::{Duration, Instant};

use abi::own_calls::OwnCall;

use super::space::Space;
use super::task::Task;
use crate::inline::is_allowed;
use crate::sys::ptrace::{Registers, Tracee};

/// The kernel restarts a call with this result, unless a handler runs. Then it becomes `EINTR`.
const ERESTARTNOHAND: i32 = 514;
/// The result of a call that the kernel goes on with through `restart_syscall`.
pub const RESTART_BLOCK: i64 = -516;

/// A call that has been restarted, and can time out.
pub struct Restarted {
    /// Its number and stack pointer.
    call: (u64, u64),
    deadline: Instant,
    /// What it returns when interrupted after that.
    result: u64,
}

fn failure(error: i32) -> u64 {
    -i64::from(error) as u64
}

/// The registers with which the kernel restarts a call that has failed with `EINTR`, if one has.
pub fn hidden_interruption(registers: &Registers) -> Option<Registers> {
    // An interrupted `close` has closed its descriptor.
    let is_hidden =
        registers.rax == failure(libc::EINTR) && !matches!(registers.orig_rax as i64, ..0 | libc::SYS_close);
    is_hidden.then_some(Registers { rax: failure(ERESTARTNOHAND), ..*registers })
}

/// A stop in a timed wait leads to `restart_syscall`. If seccomp may forbid that, the thread begins its wait again.
pub fn avoid_restart(thread: Tracee, registers: &Registers) -> io::Result<()> {
    if registers.orig_rax as i64 >= 0 && registers.rax as i64 == RESTART_BLOCK && !is_allowed(thread, OwnCall::Restart)
    {
        thread.set_registers(&Registers { rax: failure(ERESTARTNOHAND), ..*registers })?;
    }
    Ok(())
}

impl Task {
    /// For a stop on the way to a signal's delivery, which is where the kernel restarts calls.
    pub fn hide_interruption(&mut self) -> io::Result<()> {
        let registers = self.tracee.registers()?;
        avoid_restart(self.tracee, &registers)?;
        let Some(hidden) = hidden_interruption(&registers) else { return Ok(()) };
        let expired = self.restarted.take_if(|restarted| Instant::now() >= restarted.deadline);
        if expired.is_none() && self.restarted.is_none() {
            self.restarted = time_limit(&registers, &self.space).and_then(|(limit, result)| {
                let deadline = Instant::now().checked_add(limit)?;
                Some(Restarted { call: (registers.orig_rax, registers.rsp), deadline, result })
            });
        }
        self.tracee.set_registers(&expired.map_or(hidden, |expired| Registers { rax: expired.result, ..registers }))
    }

    /// For a stop on the way into a system call or out of one.
    pub fn follow_restarted(&mut self) -> io::Result<()> {
        let registers = self.tracee.registers()?;
        let (is_entering, is_interrupted) =
            (registers.rax == failure(libc::ENOSYS), registers.rax == failure(libc::EINTR));
        let call = (registers.orig_rax, registers.rsp);
        self.restarted.take_if(|restarted| restarted.call != call || !(is_entering || is_interrupted));
        // This stop is too early for a restart, and may have used up the interrupt.
        if is_interrupted { self.tracee.interrupt() } else { Ok(()) }
    }
}

/// How long a call waits at most, and what it then returns; `None` if it waits for ever.
fn time_limit(registers: &Registers, space: &Space) -> Option<(Duration, u64)> {
    let timespec = |address: u64| {
        let field = |offset| space.memory().ok()?.read_number(address.checked_add(offset)?, 8).ok();
        Duration::from_secs(field(0)?).checked_add(Duration::from_nanos(field(8)?))
    };
    match registers.orig_rax as i64 {
        libc::SYS_epoll_wait | libc::SYS_epoll_pwait => {
            Some((Duration::from_millis((registers.r10 as i32).try_into().ok()?), 0))
        }
        libc::SYS_epoll_pwait2 => Some((timespec(registers.r10)?, 0)),
        libc::SYS_io_getevents => Some((timespec(registers.r8)?, 0)),
        libc::SYS_rt_sigtimedwait => Some((timespec(registers.rdx)?, failure(libc::EAGAIN))),
        libc::SYS_semtimedop => Some((timespec(registers.r10)?, failure(libc::EAGAIN))),
        libc::SYS_semop => None,
        // A socket's limit does not show in the call.
        _ => Some((Duration::from_secs(1), failure(libc::EINTR))),
    }
}
