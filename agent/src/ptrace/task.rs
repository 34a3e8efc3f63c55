//! One traced thread, and how it gets on from a stop.

use std::io;
use std::rc::Rc;

use super::exec::Exec;
use super::restart::Restarted;
use super::settle::Position;
use super::space::Space;
use super::watchpoints::Slots;
use crate::Pid;
use crate::sys::ptrace::{Stop, Tracee, Until};
use crate::sys::signal::Signal;

pub struct Task {
    pub tracee: Tracee,
    pub pid: Pid,
    pub space: Rc<Space>,
    /// What its debug registers hold.
    pub slots: Slots,
    /// Whether it has been told to stop, and has yet to.
    pub is_awaited: bool,
    /// Where it was when it was last awaited.
    pub position: Option<Position>,
    pub restarted: Option<Restarted>,
    pub exec: Option<Exec>,
    /// The signal, while its process is stopped.
    pub stopped_by: Option<Signal>,
}

impl Task {
    pub fn new(tracee: Tracee, pid: Pid, space: Rc<Space>) -> Self {
        let (slots, is_awaited, position, restarted, exec, stopped_by) = Default::default();
        Self { tracee, pid, space, slots, is_awaited, position, restarted, exec, stopped_by }
    }

    /// Deals with the cause of a stop, and returns the signal that the program is due, or 0.
    pub fn signal_to_deliver(&mut self, stop: Stop) -> io::Result<Signal> {
        match stop {
            Stop::Signal(libc::SIGTRAP) if self.take_trap()? => Ok(0),
            Stop::Signal(signal) => self.hide_interruption().map(|()| signal),
            Stop::Pause | Stop::Group(_) => self.hide_interruption().map(|()| 0),
            Stop::SystemCall | Stop::Spawn | Stop::Exec => Ok(0),
        }
    }

    pub fn update_debug_registers(&mut self) -> io::Result<()> {
        let slots = self.space.table.borrow().slots;
        if self.slots != slots {
            slots.apply(self.tracee)?;
            self.slots = slots;
        }
        Ok(())
    }

    /// Such a stop does not count as the awaited one, since to be let go from there would interrupt the call. A task
    /// that must first get out of a signal handler is not held up.
    pub fn pass_system_call(&mut self) -> io::Result<()> {
        self.follow_restarted()?;
        if self.is_awaited && !matches!(self.exec, Some(Exec::Failed(_))) {
            self.tracee.interrupt()?;
        }
        self.resume(0)
    }

    pub fn go_on(&mut self, stop: Stop, signal: Signal) -> io::Result<()> {
        // A task that was run on from its process's stop, to take a trap, must go back there.
        if self.stopped_by.is_some() && matches!(stop, Stop::Signal(_)) {
            self.tracee.interrupt()?;
        }
        self.stopped_by = if let Stop::Group(signal) = stop { Some(signal) } else { None };
        if self.is_awaited {
            // The next stop comes at once, and is the trap's.
            if self.has_trap_pending() {
                return self.resume(signal);
            }
            (self.is_awaited, self.position) = (false, Some(Position::of(&self.tracee.registers()?)));
        }
        if self.stopped_by.is_some() { self.tracee.listen() } else { self.resume(signal) }
    }

    /// Lets the task go, or else has it stop again; `true` if it has gone.
    pub fn leave(&mut self, stop: Stop, signal: Signal) -> io::Result<bool> {
        self.is_awaited = true;
        if self.has_trap_pending() || matches!(self.exec, Some(Exec::Failed(_))) {
            return self.resume(signal).map(|()| false);
        }
        if self.must_disarm_itself() && !matches!(stop, Stop::Pause | Stop::Group(_)) {
            return self.tracee.interrupt().and_then(|()| self.resume(signal)).map(|()| false);
        }
        self.disarm_itself()?;
        self.tracee.detach(signal);
        Ok(true)
    }

    fn resume(&self, signal: Signal) -> io::Result<()> {
        let follows_calls = self.restarted.is_some() || self.exec.as_ref().is_some_and(Exec::follows_calls);
        self.tracee.resume(if follows_calls { Until::SystemCall } else { Until::Exec }, signal)
    }
}
