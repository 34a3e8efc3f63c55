//! Tracing. A tracee obeys only the thread that seized it, and the end of that thread lets it go.

use std::io;
use std::mem::{offset_of, zeroed};

use abi::seccomp::{Instruction, MOST_INSTRUCTIONS};

use super::check;
use super::process::{self, Change};
use super::signal::Signal;
use crate::{Pid, Tid};

pub type Registers = libc::user_regs_struct;

/// The code segment of 64-bit programs.
pub const LONG_MODE: u64 = 0x33;
/// The length of the `syscall` instruction.
pub const SYSCALL_BYTES: u64 = 2;

const SYSTEM_CALL_TRAP: i32 = libc::SIGTRAP | 0x80;
const OPTIONS: i32 = libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESYSGOOD;
const OFFSPRING: i32 = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;

/// Where a tracee has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// In `execve`, with the new program loaded.
    Exec,
    /// On its way into a system call, or out of one.
    SystemCall,
    /// Having made a thread or a process, or at another event that was asked for.
    Spawn,
    /// About to receive a signal.
    Signal(Signal),
    /// With its whole process, for this signal.
    Group(Signal),
    /// It is new, was interrupted, or was continued.
    Pause,
}

/// How far to let a tracee run.
#[derive(Clone, Copy)]
pub enum Until {
    /// Any stop but a system call's.
    Exec,
    SystemCall,
}

#[derive(Clone, Copy)]
pub struct Tracee(pub Tid);

/// The registers of a stopped thread.
#[derive(Clone)]
pub struct ThreadState {
    pub tid: Tid,
    pub registers: Registers,
    /// As `fxsave` writes them.
    pub float_registers: [u8; 512],
}

impl ThreadState {
    pub fn register_bytes(&self) -> [u8; size_of::<Registers>()] {
        // SAFETY: it is words alone, with no padding.
        unsafe { std::mem::transmute(self.registers) }
    }
}

impl Stop {
    /// From the status in [`Change::Trapped`].
    pub fn of(status: i32) -> Self {
        match (status >> 8, status & 0xff) {
            (0, SYSTEM_CALL_TRAP) => Self::SystemCall,
            (0, signal) => Self::Signal(signal),
            (libc::PTRACE_EVENT_EXEC, _) => Self::Exec,
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Self::Pause,
            (libc::PTRACE_EVENT_STOP, signal) => Self::Group(signal),
            _ => Self::Spawn,
        }
    }
}

impl Tracee {
    /// The task runs on.
    pub fn seize(tid: Tid) -> io::Result<Self> {
        Self(tid).request(libc::PTRACE_SEIZE, 0, OPTIONS as usize).map(|()| Self(tid))
    }

    /// As [`Self::seize`], and all that the task starts is traced from birth.
    pub fn seize_with_offspring(tid: Tid) -> io::Result<Self> {
        Self(tid).request(libc::PTRACE_SEIZE, 0, (OPTIONS | OFFSPRING) as usize).map(|()| Self(tid))
    }

    /// As [`Self::seize`], and the task stops once more as it ends: after an `exit_group`, with all other threads killed.
    /// That is a [`Stop::Spawn`].
    pub fn seize_for_exit(tid: Tid) -> io::Result<Self> {
        Self(tid).request(libc::PTRACE_SEIZE, 0, libc::PTRACE_O_TRACEEXIT as usize).map(|()| Self(tid))
    }

    /// As [`Self::seize`], and the kernel kills its process when the calling thread ends.
    pub fn seize_to_kill(tid: Tid) -> io::Result<Self> {
        Self(tid).request(libc::PTRACE_SEIZE, 0, libc::PTRACE_O_EXITKILL as usize).map(|()| Self(tid))
    }

    /// Runs a stopped task into its next system call, and makes that the exit of its process.
    pub fn divert_to_exit(&mut self, status: u8) -> io::Result<()> {
        const NARROW_EXIT_GROUP: u64 = 252;
        let registers = loop {
            self.step_to_system_call()?;
            let registers = self.registers()?;
            if registers.rax as i64 == -i64::from(libc::ENOSYS) {
                break registers;
            }
        };
        self.set_registers(&match registers.cs {
            LONG_MODE => Registers { orig_rax: libc::SYS_exit_group as u64, rdi: status.into(), ..registers },
            _ => Registers { orig_rax: NARROW_EXIT_GROUP, rbx: status.into(), ..registers },
        })
    }

    /// After an `execve` the task leads its process.
    pub fn pid(self) -> Pid {
        Pid(self.0.0)
    }

    /// Has the task stop before it runs any more of its own code. A stop of any kind fulfils that.
    pub fn interrupt(self) -> io::Result<()> {
        self.request(libc::PTRACE_INTERRUPT, 0, 0)
    }

    /// Resumes a stopped task. The signal counts only at [`Stop::Signal`], and 0 is none.
    pub fn resume(self, until: Until, signal: Signal) -> io::Result<()> {
        let request = match until {
            Until::Exec => libc::PTRACE_CONT,
            Until::SystemCall => libc::PTRACE_SYSCALL,
        };
        self.request(request, 0, signal as usize)
    }

    /// Leaves a task at [`Stop::Group`] until its process is continued.
    pub fn listen(self) -> io::Result<()> {
        self.request(libc::PTRACE_LISTEN, 0, 0)
    }

    /// Lets a stopped task go, with a signal as for [`Self::resume`]. A stop of its process takes hold again.
    pub fn detach(self, signal: Signal) {
        let _ = self.try_detach(signal);
    }

    /// An error if the task has been killed. Its parent learns of that only once this thread has reaped it, or ended.
    pub fn try_detach(self, signal: Signal) -> io::Result<()> {
        self.request(libc::PTRACE_DETACH, 0, signal as usize)
    }

    /// Lets the only tracee of this thread go, once it has made the stop that it was told to.
    pub fn detach_once_stopped(mut self) {
        match self.take_stop(None) {
            Ok(Stop::Signal(signal)) => self.detach(signal),
            _ => self.detach(0),
        }
    }

    /// Waits for a running task, the only tracee of this thread, to reach a system call or its next program. Signals
    /// and job control take their course meanwhile.
    pub fn wait(&mut self, until: Until) -> io::Result<Stop> {
        loop {
            match self.take_stop(None)? {
                Stop::Signal(signal) => self.resume(until, signal)?,
                Stop::Group(_) => self.listen()?,
                Stop::Pause | Stop::Spawn => self.resume(until, 0)?,
                stop => return Ok(stop),
            }
        }
    }

    /// Runs a stopped task, which is in none of its own code, into or out of a system call. Other tracees may be
    /// waiting, so a stop of its process is put off until it is detached.
    pub fn step_to_system_call(&mut self) -> io::Result<()> {
        let mut signal = 0;
        loop {
            self.resume(Until::SystemCall, signal)?;
            signal = match self.take_stop(Some(self.pid()))? {
                Stop::SystemCall => return Ok(()),
                Stop::Signal(signal) => signal,
                _ => 0,
            };
        }
    }

    /// Lets a task that is stopped outside any system call make one.
    pub fn next_result(&mut self) -> io::Result<u64> {
        self.step_to_system_call()?;
        self.step_to_system_call()?;
        match self.registers()?.rax as i64 {
            error @ ..0 => Err(io::Error::from_raw_os_error(-error as i32)),
            result => Ok(result as u64),
        }
    }

    /// Takes a stopped task to [`Stop::Pause`] or [`Stop::Group`], before it runs any code.
    pub fn step_to_pause(&mut self) -> io::Result<()> {
        let mut signal = 0;
        loop {
            self.interrupt()?;
            self.resume(Until::Exec, signal)?;
            signal = match self.take_stop(Some(self.pid()))? {
                Stop::Pause | Stop::Group(_) => return Ok(()),
                Stop::Signal(signal) => signal,
                _ => 0,
            };
        }
    }

    /// Waits for a task to stop, or with `None` for the only tracee of this thread.
    pub fn take_stop(&mut self, task: Option<Pid>) -> io::Result<Stop> {
        // An end is left for the task's parent, which may be another thread of this process.
        let Some((task, Change::Trapped(status))) = process::wait(task, libc::WEXITED | libc::WNOWAIT) else {
            return Err(io::Error::from_raw_os_error(libc::ESRCH));
        };
        process::take_trap(Some(task));
        self.0 = task.leader();
        Ok(Stop::of(status))
    }

    pub fn registers(self) -> io::Result<Registers> {
        self.fetch(libc::PTRACE_GETREGS, 0)
    }

    pub fn state(self) -> io::Result<ThreadState> {
        let (registers, float_registers) = (self.registers()?, self.fetch(libc::PTRACE_GETFPREGS, 0)?);
        Ok(ThreadState { tid: self.0, registers, float_registers })
    }

    pub fn set_registers(self, registers: &Registers) -> io::Result<()> {
        self.request(libc::PTRACE_SETREGS, 0, std::ptr::from_ref(registers).expose_provenance())
    }

    /// Much quicker than setting all registers.
    pub fn jump(self, address: u64) -> io::Result<()> {
        self.request(libc::PTRACE_POKEUSER, offset_of!(Registers, rip), address as usize)
    }

    pub fn fs_base(self) -> io::Result<u64> {
        self.fetch(libc::PTRACE_PEEKUSER, offset_of!(Registers, fs_base))
    }

    pub fn set_fs_base(self, address: u64) -> io::Result<()> {
        self.request(libc::PTRACE_POKEUSER, offset_of!(Registers, fs_base), address as usize)
    }

    pub fn set_gs_base(self, address: u64) -> io::Result<()> {
        self.request(libc::PTRACE_POKEUSER, offset_of!(Registers, gs_base), address as usize)
    }

    /// The address of its `struct rseq`, or 0.
    pub fn restartable_area(self) -> io::Result<u64> {
        const PTRACE_GET_RSEQ_CONFIGURATION: libc::c_uint = 0x420f;
        self.fetch(PTRACE_GET_RSEQ_CONFIGURATION, size_of::<u64>())
    }

    pub fn seccomp_filter(self, index: u32) -> io::Result<Vec<Instruction>> {
        const PTRACE_SECCOMP_GET_FILTER: libc::c_long = 0x420c;
        let mut filter = vec![Instruction::default(); MOST_INSTRUCTIONS];
        let (tid, index) = (libc::c_long::from(self.0.0), index as usize);
        // SAFETY: no filter is longer.
        let length = check(unsafe {
            libc::syscall(libc::SYS_ptrace, PTRACE_SECCOMP_GET_FILTER, tid, index, filter.as_mut_ptr())
        })?;
        filter.truncate(length as usize);
        Ok(filter)
    }

    pub fn debug_register(self, number: usize) -> io::Result<u64> {
        self.fetch(libc::PTRACE_PEEKUSER, debug_register_offset(number))
    }

    pub fn set_debug_register(self, number: usize, value: u64) -> io::Result<()> {
        self.request(libc::PTRACE_POKEUSER, debug_register_offset(number), value as usize)
    }

    pub fn signal_mask(self) -> io::Result<u64> {
        self.fetch(libc::PTRACE_GETSIGMASK, size_of::<u64>())
    }

    pub fn set_signal_mask(self, mask: u64) -> io::Result<()> {
        self.request(libc::PTRACE_SETSIGMASK, size_of::<u64>(), (&raw const mask).expose_provenance())
    }

    /// The new task at [`Stop::Spawn`], or this task's former id at [`Stop::Exec`].
    pub fn other_task(self) -> io::Result<Tid> {
        self.fetch::<u64>(libc::PTRACE_GETEVENTMSG, 0).map(|tid| Tid(tid as i32))
    }

    /// The `si_code` at [`Stop::Signal`].
    pub fn signal_code(self) -> io::Result<i32> {
        self.fetch::<libc::siginfo_t>(libc::PTRACE_GETSIGINFO, 0).map(|info| info.si_code)
    }

    /// The `si_code` of this signal, if it is pending for this thread alone.
    pub fn pending_code(self, signal: Signal) -> Option<i32> {
        let peek = |off| {
            let arguments = libc::ptrace_peeksiginfo_args { off, flags: 0, nr: 1 };
            let info =
                self.fetch::<libc::siginfo_t>(libc::PTRACE_PEEKSIGINFO, (&raw const arguments).expose_provenance());
            info.ok().filter(|info| info.si_signo != 0)
        };
        (0..).map_while(peek).find(|info| info.si_signo == signal).map(|info| info.si_code)
    }

    fn fetch<T: Copy>(self, request: libc::c_uint, address: usize) -> io::Result<T> {
        // SAFETY: the callers above ask for plain C data, for which zeros are valid.
        let mut value: T = unsafe { zeroed() };
        self.request(request, address, (&raw mut value).expose_provenance()).map(|()| value)
    }

    fn request(self, request: libc::c_uint, address: usize, data: usize) -> io::Result<()> {
        let (request, tid) = (libc::c_long::from(request), libc::c_long::from(self.0.0));
        // SAFETY: the callers above pass what each request takes.
        check(unsafe { libc::syscall(libc::SYS_ptrace, request, tid, address, data) }).map(drop)
    }
}

fn debug_register_offset(number: usize) -> usize {
    offset_of!(libc::user, u_debugreg) + number * size_of::<u64>()
}
