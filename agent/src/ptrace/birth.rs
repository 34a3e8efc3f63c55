//! Gives each new task its address space, whether its own stop or its parent's comes first.

use std::io;
use std::rc::Rc;

use super::space::{Space, Table};
use super::task::Task;
use super::tracer::Tracer;
use crate::sys::ptrace::{SYSCALL_BYTES, Tracee};
use crate::{Pid, Tid, procfs};

const DEPARTED_TABLES: usize = 64;

/// The flags of a system call that makes a task; `None` for any other call.
pub fn clone_flags(number: i64, first_argument: u64, space: &Space) -> Option<i32> {
    match number {
        libc::SYS_fork => Some(0),
        libc::SYS_vfork => Some(libc::CLONE_VM | libc::CLONE_VFORK),
        libc::SYS_clone => Some(first_argument as i32),
        libc::SYS_clone3 => {
            Some(space.memory().and_then(|memory| memory.read_number(first_argument, 8)).unwrap_or(0) as i32)
        }
        _ => None,
    }
}

impl Tracer {
    /// `parent` has stopped to tell of it.
    pub fn adopt_child_of(&mut self, parent: Tid) -> io::Result<()> {
        let child = Tracee(parent).other_task()?;
        let Some(space) = self.tasks.get(&parent).map(|parent| parent.space.clone()) else { return Ok(()) };
        // It may have been killed and reaped already.
        match procfs::process_of(child) {
            _ if self.unannounced.remove(&child) => Ok(()),
            Some(pid) if procfs::tracer(child).is_some() => self.adopt(child, pid, Tracee(parent), space),
            _ => Ok(()),
        }
    }

    /// The child cannot wait for its parent to tell of it, since a parent that is killed never does.
    pub fn adopt_unannounced(&mut self, child: Tid) -> io::Result<()> {
        let pid = procfs::process_of(child).ok_or_else(procfs::gone)?;
        let origin = procfs::auxiliary_vector(child);
        let is_kin = |table: &Table| origin.is_none() || table.origin.as_deref() == origin.as_deref();
        let maker = if pid.leader() == child { procfs::parent(child) } else { Some(pid) };
        let of_maker = maker.and_then(|maker| {
            self.tasks.get(&maker.leader()).or_else(|| self.tasks.values().find(|task| task.pid == maker))
        });
        let space = match of_maker.filter(|task| is_kin(&task.space.table.borrow())) {
            Some(task) => task.space.clone(),
            // It is an orphan, or a sibling of its maker. Too many breakpoints in a table do no harm.
            None => {
                let living = self.tasks.values().map(|task| task.space.table.borrow().clone());
                let kin = living.chain(self.departed.iter().cloned()).filter(is_kin);
                let table = kin.max_by_key(|table| table.breakpoints.len()).unwrap_or_default();
                Rc::new(Space::inherit(child, table, Tracee(child).registers()?.rip.wrapping_sub(SYSCALL_BYTES)))
            }
        };
        // It has its parent's registers.
        self.adopt(child, pid, Tracee(child), space)?;
        self.unannounced.insert(child);
        Ok(())
    }

    /// `caller` is stopped with the arguments of the call that made `child` in `space`.
    fn adopt(&mut self, child: Tid, pid: Pid, caller: Tracee, mut space: Rc<Space>) -> io::Result<()> {
        if pid.leader() == child {
            let registers = caller.registers()?;
            if clone_flags(registers.orig_rax as i64, registers.rdi, &space).unwrap_or(0) & libc::CLONE_VM == 0 {
                let table = space.table.borrow().clone();
                space = Rc::new(Space::inherit(child, table, registers.rip.wrapping_sub(SYSCALL_BYTES)));
            }
            if self.is_leaving {
                space.disarm();
            }
        }
        let mut task = Task::new(Tracee(child), pid, space);
        task.is_awaited = true;
        self.tasks.insert(child, task);
        Ok(())
    }

    /// A task has ended, or has begun another program.
    pub fn remove(&mut self, tid: Tid) -> Option<Task> {
        let task = self.tasks.remove(&tid)?;
        if Rc::strong_count(&task.space) == 1 {
            self.departed.truncate(DEPARTED_TABLES - 1);
            self.departed.push_front(task.space.table.borrow().clone());
        }
        Some(task)
    }
}
