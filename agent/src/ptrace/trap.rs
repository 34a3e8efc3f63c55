//! Sends a thread that has trapped into the code of its probe.

use std::io;

use super::space::Space;
use super::task::Task;
use crate::error::Unwatchable;
use crate::procfs;
use crate::sys::ptrace::Registers;

/// The red zone, a variable's value and a return address. A stub ends in `ret 136`.
const FRAME_BYTES: u64 = 128 + 8 + 8;

impl Task {
    /// Deals with a `SIGTRAP` that the task is about to receive; `false` if it is the program's own.
    pub fn take_trap(&self) -> io::Result<bool> {
        let (code, registers) = (self.tracee.signal_code()?, self.tracee.registers()?);
        if code == libc::TRAP_HWBKPT {
            return self.call_stubs(registers).map(|()| true);
        }
        let site = registers.rip.wrapping_sub(1);
        let Some(trampoline) = self.space.trampoline(site) else { return Ok(false) };
        if code == libc::SI_KERNEL {
            self.space.count_breakpoint(site);
        }
        match code {
            libc::SI_KERNEL => self.tracee.jump(trampoline).map(|()| true),
            // A thread has room for one pending `SIGTRAP`, and this one has displaced the breakpoint's.
            libc::SI_TKILL | libc::SI_QUEUE if (registers.orig_rax as i64) < 0 => {
                self.tracee.jump(trampoline).map(|()| false)
            }
            _ => Ok(false),
        }
    }

    /// Whether the task has hit a breakpoint or watchpoint, and has stopped for something else before the signal.
    pub fn has_trap_pending(&self) -> bool {
        matches!(self.tracee.pending_code(libc::SIGTRAP), Some(libc::SI_KERNEL | libc::TRAP_HWBKPT))
    }

    /// One instruction may hit several watchpoints, and then each stub returns into the next.
    fn call_stubs(&self, mut registers: Registers) -> io::Result<()> {
        self.space.shed_watchpoints();
        let table = self.space.table.borrow();
        let watcher =
            table.watcher.as_ref().filter(|watcher| !watcher.unseen.iter().any(|code| code.contains(&registers.rip)));
        let Some(watcher) = watcher else { return Ok(()) };
        for (watchpoint, stub) in self.slots.hits(self.tracee, &table.slots)?.into_iter().rev() {
            watchpoint.gate.inspect(|gate| gate.count(1));
            let frame = registers.rsp.wrapping_sub(FRAME_BYTES);
            match write_frame(&self.space, frame, registers.rip, watchpoint) {
                Ok(()) => (registers.rsp, registers.rip) = (frame, stub),
                Err(error) if procfs::is_gone(&error) || self.space.has_missed_access.replace(true) => {}
                Err(error) => (watcher.report)(self.pid, Unwatchable::Sealed(error)),
            }
        }
        self.tracee.set_registers(&registers)
    }
}

fn write_frame(space: &Space, frame: u64, back: u64, watchpoint: super::Watchpoint) -> io::Result<()> {
    let memory = space.memory()?;
    let value = memory.read_number(watchpoint.address, watchpoint.bytes.into())?;
    memory.write(frame, [back, value].map(u64::to_ne_bytes).as_flattened())
}
