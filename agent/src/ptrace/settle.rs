//! Waits until each task of an address space has been seen at rest, while all tracees are served as usual.

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::birth::clone_flags;
use super::space::Space;
use super::task::Task;
use super::tracer::Tracer;
use crate::error::Unwatchable;
use crate::procfs::{self, SystemCall};
use crate::sys::ptrace::Registers;

/// How long the tracer sleeps when it must look for what no wait would tell.
pub const NAP: Duration = Duration::from_micros(100);
/// A task may be frozen, or wait for a page from a file system that hangs.
const PATIENCE: Duration = Duration::from_secs(10);

/// What becomes of a task that is asleep in a system call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sleepers {
    Leave,
    /// It stops before it runs any more of its own code.
    Interrupt,
}

#[derive(Clone, Copy)]
pub struct Position {
    /// In a system call it lies within the `syscall` instruction, which may be run again.
    pub code: u64,
    pub stack: u64,
}

impl Position {
    pub fn of(registers: &Registers) -> Self {
        Self { code: registers.rip.wrapping_sub((registers.orig_rax as i64 >= 0).into()), stack: registers.rsp }
    }
}

impl Task {
    /// The call that it is asleep in, with its flags if it makes a task.
    fn system_call(&self) -> Option<(SystemCall, Option<i32>)> {
        SystemCall::of(self.tracee.0).map(|call| (call, clone_flags(call.number, call.first_argument, &self.space)))
    }

    /// Whether it waits in `vfork`, and so cannot stop.
    pub fn lends(&self) -> bool {
        self.system_call().and_then(|(_, flags)| flags).is_some_and(|flags| flags & libc::CLONE_VFORK != 0)
    }

    /// Notes where it sleeps, if it does. One that is making a task is not at rest, unless it has lent that its memory:
    /// the child of a `vfork` may be waiting for the agent.
    fn is_asleep(&mut self) -> bool {
        let call = self.system_call().filter(|(_, flags)| flags.is_none_or(|flags| flags & libc::CLONE_VFORK != 0));
        self.position =
            call.map(|(call, _)| Position { code: call.return_address.wrapping_sub(1), stack: call.stack_pointer });
        call.is_some()
    }

    fn summon(&mut self, sleepers: Sleepers) {
        self.position = None;
        if sleepers == Sleepers::Interrupt || !self.is_asleep() {
            self.is_awaited = self.tracee.interrupt().is_ok();
        }
    }
}

impl Tracer {
    /// Afterwards no task has an unseen trap or is halfway through making another, and each has its position.
    pub fn settle(&mut self, space: &Rc<Space>, sleepers: Sleepers) -> Result<(), Unwatchable> {
        let is_in_space = |task: &Task| Rc::ptr_eq(&task.space, space);
        self.tasks.values_mut().filter(|task| is_in_space(task)).for_each(|task| task.summon(sleepers));
        let is_at_rest = |task: &mut Task| if sleepers == Sleepers::Leave { task.is_asleep() } else { task.lends() };
        self.await_tasks(|task| is_in_space(task) && !is_at_rest(task), false)
    }

    /// Restores all code and debug registers. The end of this thread lets go of the tasks that are left, which sleep.
    pub fn leave(&mut self) {
        self.is_leaving = true;
        let parked = self.parked.iter().map(|parked| &parked.task);
        let mut spaces: Vec<_> = self.tasks.values().chain(parked).map(|task| &task.space).collect();
        spaces.sort_unstable_by_key(|space| Rc::as_ptr(space));
        spaces.dedup_by_key(|space| Rc::as_ptr(space));
        spaces.into_iter().for_each(|space| space.disarm());
        // Debug registers outlast their tracer.
        let must_stop = |task: &Task| {
            !task.slots.is_empty() || task.exec.is_some() || task.restarted.is_some() || task.must_disarm_itself()
        };
        for task in self.tasks.values_mut() {
            task.summon(if must_stop(task) { Sleepers::Interrupt } else { Sleepers::Leave });
        }
        let _ = self.await_tasks(|task| must_stop(task) || !task.is_asleep(), true);
    }

    fn await_tasks(&mut self, matters: impl Fn(&mut Task) -> bool, parked_too: bool) -> Result<(), Unwatchable> {
        let start = Instant::now();
        loop {
            let was_busy = self.sweep();
            // A leader that has exited before its threads neither stops nor is reported.
            let mut awaited = self.tasks.values_mut().filter(|task| task.is_awaited);
            let is_pending = awaited.any(|task| matters(task) && procfs::is_alive(task.tracee.0));
            if !is_pending && (!parked_too || self.parked.is_empty()) {
                return Ok(());
            }
            if start.elapsed() > PATIENCE {
                return Err(Unwatchable::Ptrace(io::Error::other("one of its threads does not stop")));
            }
            if !was_busy {
                std::thread::sleep(NAP);
            }
        }
    }
}
