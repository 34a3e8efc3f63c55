//! Watchpoints in the debug registers of x86-64.

use std::io;
use std::ops::Range;
use std::rc::Rc;

pub use probes::inline::Watchpoint;

use super::settle::Sleepers;
use super::tracer::Tracer;
use crate::error::Unwatchable;
use crate::sys::ptrace::Tracee;
use crate::{Pid, Tid};

const STATUS: usize = 6;
const CONTROL: usize = 7;

/// What the watchpoints of a program share.
pub struct Watcher {
    /// Accesses by this code do not count: the runtime's, and the loader's as it gives variables their first values.
    pub unseen: Vec<Range<u64>>,
    /// Hears of the first access in each process whose stub cannot be called.
    pub report: Box<dyn Fn(Pid, Unwatchable)>,
}

/// The processor cannot trap reads alone, so a read is an access that is no write.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Write = 0b01,
    Access = 0b11,
}

/// What the four address registers are used for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Slots([Option<(Watchpoint, Condition)>; 4]);

impl Slots {
    pub fn is_empty(&self) -> bool {
        self.used().next().is_none()
    }

    /// `None` if too few are free.
    fn with(mut self, watchpoint: Watchpoint) -> Option<Self> {
        let is_one_stub = watchpoint.on_read.is_some() && watchpoint.on_read == watchpoint.on_write;
        let needed = [(!is_one_stub).then_some(Condition::Write), watchpoint.on_read.map(|_| Condition::Access)];
        for slot in needed.into_iter().flatten().map(|condition| Some((watchpoint, condition))) {
            if !self.0.contains(&slot) {
                *self.0.iter_mut().find(|free| free.is_none())? = slot;
            }
        }
        Some(self)
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Watchpoint) -> bool) {
        self.0 = self.0.map(|slot| slot.filter(|(watchpoint, _)| is_kept(watchpoint)));
    }

    /// Sets the registers of a stopped thread.
    pub fn apply(&self, tracee: Tracee) -> io::Result<()> {
        // The kernel checks a new address against the length that is in force.
        tracee.set_debug_register(CONTROL, 0)?;
        let mut control = 0;
        for (number, watchpoint, condition) in self.used() {
            tracee.set_debug_register(number, watchpoint.address)?;
            let length = if watchpoint.bytes == 8 { 0b10 } else { u64::from(watchpoint.bytes - 1) };
            control |= 1 << (2 * number) | (length << 2 | condition as u64) << (16 + 4 * number);
        }
        tracee.set_debug_register(CONTROL, control)
    }

    /// The watchpoints that a thread with these slots has just hit and that are still `wanted`, each with its stub.
    pub fn hits(&self, tracee: Tracee, wanted: &Self) -> io::Result<Vec<(Watchpoint, u64)>> {
        let status = tracee.debug_register(STATUS)?;
        let has_fired = |slot| (0..4).any(|number| status >> number & 1 != 0 && self.0[number] == Some(slot));
        let hit = |(_, watchpoint, _): (_, Watchpoint, _)| match has_fired((watchpoint, Condition::Write)) {
            true => Some((watchpoint, watchpoint.on_write?)),
            false => has_fired((watchpoint, Condition::Access)).then_some((watchpoint, watchpoint.on_read?)),
        };
        let is_its_first = |&(_, watchpoint, condition): &(_, Watchpoint, _)| {
            condition == Condition::Write || watchpoint.on_read == watchpoint.on_write
        };
        Ok(wanted.used().filter(is_its_first).filter_map(hit).collect())
    }

    fn used(&self) -> impl Iterator<Item = (usize, Watchpoint, Condition)> {
        let numbered = self.0.iter().enumerate();
        numbered.filter_map(|(number, slot)| slot.map(|(watchpoint, condition)| (number, watchpoint, condition)))
    }
}

impl Tracer {
    pub fn watch(&mut self, tid: Tid, watchpoint: Watchpoint, watcher: Watcher) -> Result<bool, Unwatchable> {
        let space = self.attach(tid)?;
        let before = space.table.borrow().slots;
        let Some(slots) = before.with(watchpoint) else { return Ok(false) };
        space.table.borrow_mut().watcher = Some(Rc::new(watcher));
        space.table.borrow_mut().slots = slots;
        self.register_failure = None;
        if !self.update_held() {
            self.settle(&space, Sleepers::Interrupt)?;
        }
        let Some(error) = self.register_failure.take() else { return Ok(true) };
        space.table.borrow_mut().slots = before;
        // A profiler may hold some of the registers.
        if error.raw_os_error() == Some(libc::ENOSPC) { Ok(false) } else { Err(Unwatchable::Ptrace(error)) }
    }
}
