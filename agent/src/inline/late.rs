//! Puts a probe at a return address while the program runs, for calls that leave their function through a pointer.

use std::io;
use std::ops::Range;

use abi::PAGE;
use abi::arena::Answer;
use probes::inline::{Breakpoint, HOOK_BYTES, LateEntry, jump, short_jump};
use probes::{Backend, Obstacle};
use symbols::Address;

use super::attached::{Change, Frozen, Patch};
use super::install::{Placed, Waiting};
use crate::Notice;
use crate::error::Unwatchable;
use crate::procfs::Maps;

/// Why a return address gets no probe.
#[derive(Debug, thiserror::Error)]
pub enum Unreachable {
    #[error("the code that it returns to is in no file")]
    Anonymous,
    #[error("where it returns to, {0}")]
    Obstacle(#[from] Obstacle),
    #[error("there is no free memory near the code that it returns to")]
    NoMemory,
    #[error(transparent)]
    Refused(#[from] Unwatchable),
}

impl From<io::Error> for Unreachable {
    fn from(error: io::Error) -> Self {
        Self::Refused(Unwatchable::Sealed(error))
    }
}

impl Waiting<'_> {
    /// `page` is the room that the process has mapped on the last answer, or 0.
    pub fn probe_return_address(&self, placed: &Placed, at: u64, page: u64) -> Result<Answer, Unreachable> {
        let (plan, bias) = (self.run.catalog.plan(), placed.loaded.bias);
        let address = at.wrapping_sub(bias);
        let probe = placed.prepared.late_probe(plan, address, placed.trampolines.start.wrapping_sub(bias))?;
        let original = |address| placed.loaded.module.bytes_from(Address(address));
        let in_process = |window: &Range<u64>| window.start.wrapping_add(bias)..window.end.wrapping_add(bias);
        let is_untouched = |window: &Range<u64>| {
            let bytes = self.memory.read(in_process(window).start, (window.end - window.start) as usize);
            bytes.map(|bytes| original(window.start).starts_with(&bytes))
        };
        // A process inherits its parent's probes, so only its memory can say which it has.
        let is_there = match &probe.entry {
            LateEntry::Hook(hook) => {
                !LateEntry::is_idle_hook(&self.memory.read(hook.wrapping_add(bias), HOOK_BYTES as usize)?)
            }
            LateEntry::Window(window) | LateEntry::ViaIsland(window, ..) => !is_untouched(window)?,
            LateEntry::Breakpoint => !is_untouched(&(address..address + 1))?,
        };
        if is_there {
            return Ok(Answer::Proceed);
        }
        if page == 0 {
            let length = probe.size().next_multiple_of(PAGE as u64);
            let gap = placed.gap_nearby(self, &Maps::read(self.tid)?, length);
            return Ok(Answer::Map { address: gap.ok_or(Unreachable::NoMemory)?, length });
        }
        let (code, trampoline) = probe.link(page, bias, self.runtime.base).ok_or(Unreachable::NoMemory)?;
        self.memory.write(page, &code)?;
        let long_jump = |from, to| jump(from, to).ok_or(Unreachable::NoMemory);
        let is_done = match &probe.entry {
            LateEntry::Hook(hook) => {
                let writes = LateEntry::switch_on(hook.wrapping_add(bias), trampoline).ok_or(Unreachable::NoMemory)?;
                writes.iter().try_for_each(|(address, bytes)| self.memory.write(*address, bytes)).map(|()| true)?
            }
            LateEntry::Window(window) => self.replace(in_process(window), &long_jump(at, trampoline)?, trampoline)?,
            LateEntry::ViaIsland(window, host, offset) => {
                let (start, own_trampoline) = (in_process(host).start, page + offset);
                let to_own = long_jump(start, own_trampoline)?;
                let island = start + to_own.len() as u64;
                is_untouched(host)? && self.replace(in_process(host), &to_own, own_trampoline)? && {
                    let to_trampoline = long_jump(island, trampoline)?;
                    self.note(island, &to_trampoline, true)?;
                    self.memory.write(island, &to_trampoline)?;
                    self.replace(in_process(window), &short_jump(at, island), trampoline)?
                }
            }
            LateEntry::Breakpoint => false,
        };
        if !is_done {
            let gate = plan.gate_of_late_breakpoint();
            self.break_at(placed, Breakpoint { address: at, original: original(address)[0], trampoline, gate })?;
        }
        Ok(Answer::Proceed)
    }

    fn replace(&self, window: Range<u64>, jump: &[u8], trampoline: u64) -> Result<bool, Unwatchable> {
        self.note(window.start, jump, false)?;
        match self.run.catalog.plan() {
            plan if plan.attaches() && !plan.may_trap() => Frozen::write_jump(self.pid, window, jump),
            _ => self.run.supervisor.write_jump(self.tid, self.memory, window, jump, trampoline),
        }
    }

    /// Enters what is about to be written in the ledger, if there is one.
    fn note(&self, address: u64, bytes: &[u8], is_island: bool) -> io::Result<()> {
        let Some(ledger) = self.runtime.ledger else { return Ok(()) };
        let patch = Patch::new(address, &self.memory.read(address, bytes.len())?, bytes, is_island);
        ledger.add(self.memory, &[Change::Patch(patch)])
    }

    fn break_at(&self, placed: &Placed, breakpoint: Breakpoint) -> Result<(), Unreachable> {
        let backend = self.run.catalog.plan().backend();
        if !self.run.catalog.plan().may_trap() {
            return Err(Obstacle::NoRoom.into());
        }
        self.set_breakpoints(&[breakpoint])?;
        if backend == Backend::Auto {
            let name = format!("the return to {:#x}", breakpoint.address.wrapping_sub(placed.loaded.bias));
            let (module, reason) = (placed.loaded.module.path().into(), Obstacle::NoRoom.to_string());
            self.run.observer.notice(Notice::Trapping { module, name, reason, others: 0 });
        }
        Ok(())
    }
}
