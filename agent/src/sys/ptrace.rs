//! Tracing one task from a thread that traces no other. The end of that thread lets the task go too.

use std::io;
use std::mem::zeroed;

use super::check;
use super::process::{self, Change};
use crate::{Pid, Tid};

pub type Registers = libc::user_regs_struct;

const SYSTEM_CALL_TRAP: i32 = libc::SIGTRAP | 0x80;

/// Where a tracee has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// In `execve`, with the new program loaded.
    Exec,
    /// On its way into a system call, or out of one.
    SystemCall,
}

/// How far to let a tracee run.
#[derive(Clone, Copy)]
pub enum Until {
    Exec,
    SystemCall,
}

pub struct Tracee(Tid);

impl Tracee {
    /// The task runs on.
    pub fn seize(tid: Tid) -> io::Result<Self> {
        let tracee = Self(tid);
        tracee.request(libc::PTRACE_SEIZE, (libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESYSGOOD) as usize)?;
        Ok(tracee)
    }

    /// After an `execve` the task leads its process.
    pub fn pid(&self) -> Pid {
        Pid(self.0.0)
    }

    /// Has the task stop before it runs any more of its own code, so that [`Self::wait`] can change how far it runs.
    pub fn interrupt(&self) -> io::Result<()> {
        self.request(libc::PTRACE_INTERRUPT, 0)
    }

    /// Resumes a stopped task and waits for its next stop.
    pub fn run(&mut self, until: Until) -> io::Result<Stop> {
        self.resume(until, 0)?;
        self.wait(until)
    }

    /// Waits for a running task to stop. Signals and job control take their course meanwhile.
    pub fn wait(&mut self, until: Until) -> io::Result<Stop> {
        loop {
            // An end is left for the task's parent, which may be another thread of this process.
            let Some((task, Change::Trapped(status))) = process::wait(None, libc::WEXITED | libc::WNOWAIT) else {
                return Err(io::Error::from_raw_os_error(libc::ESRCH));
            };
            process::wait(Some(task), libc::WSTOPPED | libc::WNOHANG);
            self.0 = Tid(task.0);
            match (status >> 8, status & 0xff) {
                (libc::PTRACE_EVENT_EXEC, _) => return Ok(Stop::Exec),
                (0, SYSTEM_CALL_TRAP) => return Ok(Stop::SystemCall),
                (0, signal) => self.resume(until, signal)?,
                (_, libc::SIGTRAP) => self.resume(until, 0)?,
                _ => self.request(libc::PTRACE_LISTEN, 0)?,
            }
        }
    }

    pub fn registers(&self) -> io::Result<Registers> {
        // SAFETY: zeros are valid registers.
        let mut registers: Registers = unsafe { zeroed() };
        self.request(libc::PTRACE_GETREGS, (&raw mut registers).expose_provenance()).map(|()| registers)
    }

    pub fn set_registers(&self, registers: &Registers) -> io::Result<()> {
        self.request(libc::PTRACE_SETREGS, std::ptr::from_ref(registers).expose_provenance())
    }

    /// Lets a stopped task go.
    pub fn detach(self) {
        let _ = self.request(libc::PTRACE_DETACH, 0);
    }

    fn resume(&self, until: Until, signal: i32) -> io::Result<()> {
        let request = match until {
            Until::Exec => libc::PTRACE_CONT,
            Until::SystemCall => libc::PTRACE_SYSCALL,
        };
        self.request(request, signal as usize)
    }

    fn request(&self, request: libc::c_uint, data: usize) -> io::Result<()> {
        // SAFETY: the callers above pass the data that each request takes.
        check(unsafe { libc::ptrace(request, self.0.0, 0_usize, data) }).map(drop)
    }
}
