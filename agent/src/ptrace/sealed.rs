//! The forks of a process that has made itself non-dumpable. They are traced, but their memory is shut.
//!
//! Breakpoints need only registers. To take them out, the process is made to drop its private copies of their pages,
//! which then come from the file again.

use std::io;

use super::breakpoints;
use super::task::Task;
use crate::sys::ptrace::Registers;

impl Task {
    /// Whether only the task itself can take its breakpoints out, and has yet to.
    pub fn must_disarm_itself(&self) -> bool {
        self.space.foothold.get().is_some()
    }

    /// The task is stopped outside any system call, and has no signal to receive.
    pub fn disarm_itself(&mut self) -> io::Result<()> {
        let Some(rip) = self.space.foothold.get() else { return Ok(()) };
        let (saved, mask) = (self.tracee.registers()?, self.tracee.signal_mask()?);
        self.tracee.set_signal_mask(u64::MAX)?;
        for pages in breakpoints::pages(self.space.breakpoints()) {
            let (rdi, rsi, rdx) = (pages.start, pages.end - pages.start, libc::MADV_DONTNEED as u64);
            let rax = libc::SYS_madvise as u64;
            self.tracee.set_registers(&Registers { rip, rax, orig_rax: u64::MAX, rdi, rsi, rdx, ..saved })?;
            self.tracee.step_to_system_call()?;
            self.tracee.step_to_system_call()?;
        }
        self.space.foothold.set(None);
        self.tracee.set_signal_mask(mask)?;
        self.tracee.set_registers(&saved)
    }
}
