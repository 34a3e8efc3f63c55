//! Writes the probes of one module into a process.

use std::io;

use probes::Obstacle;
use probes::inline::{Breakpoint, Image, Watchpoint};

use super::install::{Placed, Waiting};
use super::patch::patch;
use crate::error::Unwatchable;
use crate::procfs;

impl Waiting<'_> {
    /// Whether the probes are in. An error only if the process has gone.
    pub fn install(&self, placed: &Placed) -> io::Result<bool> {
        let (prepared, observer) = (&placed.prepared, &self.run.observer);
        let path = prepared.module.path();
        let written = self.write_probes(placed);
        let is_written = written.is_ok();
        match written {
            Ok(()) => prepared.notices(self.run.catalog.plan()).into_iter().for_each(|notice| observer.notice(notice)),
            Err(reason) if reason.is_death() || self.runtime.is_left_by(self.tid) => return Err(procfs::gone()),
            Err(reason) => {
                let (cause, help) = match reason {
                    Unwatchable::Resources(cause) => (cause.to_string(), "leave its address space unlimited".into()),
                    _ => (reason.to_string(), reason.help()),
                };
                self.run.unwatched(self.pid, path, format!("its probes cannot be written: {cause}"), help);
                if let (Some(first), false) = (prepared.probes.found.first(), prepared.probes.events.is_empty()) {
                    observer.notice(prepared.unprobed(
                        &first.name,
                        Obstacle::Unwritten,
                        prepared.probes.events.clone(),
                    ));
                }
            }
        }
        if let Some((reason, help)) = prepared.blind_spot().filter(|_| path == self.runtime.program) {
            self.run.unwatched(self.pid, path, reason, help);
        }
        Ok(is_written)
    }

    fn write_probes(&self, placed: &Placed) -> Result<(), Unwatchable> {
        let (probes, area) = (&placed.prepared.probes, placed.trampolines.start);
        if probes.size() == 0 {
            return Ok(());
        }
        let linked =
            probes.link(area, placed.loaded.bias, self.runtime.base).filter(|_| !placed.trampolines.is_empty());
        let linked = linked.ok_or_else(|| io::Error::other("there is no free memory near it"))?;
        // Another tool's breakpoint must not get into the ledger, or it would be taken out with ours.
        self.run.supervisor.require_vacant(self.tid, self.memory, &linked.breakpoints)?;
        self.memory.write(area, &linked.code)?;
        if let Some(ledger) = self.runtime.ledger {
            let moved = || probes.moved(area, placed.loaded.bias);
            ledger.add_module(self.memory, &linked, moved())?;
            self.frozen.map_or(Ok(()), |frozen| frozen.vacate(ledger, moved()))?;
        }
        self.set_breakpoints(&linked.breakpoints)?;
        patch(self.memory, &linked)?;
        super::semaphores::raise(self.memory, placed, self.runtime.ledger)?;
        linked.watchpoints.iter().try_for_each(|&watchpoint| self.watch(placed, watchpoint))
    }

    pub fn set_breakpoints(&self, breakpoints: &[Breakpoint]) -> Result<(), Unwatchable> {
        self.run.supervisor.set_breakpoints(self.tid, self.memory, breakpoints)
    }

    fn watch(&self, placed: &Placed, watchpoint: Watchpoint) -> Result<(), Unwatchable> {
        let runtime = self.runtime.base..self.runtime.base + Image::get().size();
        if !self.run.supervisor.watch(self.run, self.tid, watchpoint, runtime)? {
            let (probes, address) = (&placed.prepared.probes, watchpoint.address.wrapping_sub(placed.loaded.bias));
            for found in probes.watched_at(address) {
                let events = self.run.catalog.plan().events_of(found.target);
                self.run.observer.notice(placed.prepared.unprobed(&found.name, Obstacle::NoDebugRegister, events));
            }
        }
        Ok(())
    }
}
