//! Attaches to every task that runs in an address space, while they start more.

use std::io;
use std::rc::Rc;

use super::gone;
use super::settle::Sleepers;
use super::space::Space;
use super::task::Task;
use super::tracer::Tracer;
use crate::error::Unwatchable;
use crate::sys::process;
use crate::sys::ptrace::Tracee;
use crate::{Pid, Tid, procfs};

impl Tracer {
    pub fn attach(&mut self, tid: Tid) -> Result<Rc<Space>, Unwatchable> {
        let space = match self.space_of(tid) {
            Some(space) if space.is_covered.get() => return Ok(space),
            Some(space) => space,
            None => Rc::new(Space::open(tid).map_err(Unwatchable::Sealed)?),
        };
        let pid = procfs::process_of(tid).ok_or_else(gone)?;
        // A `clone` that began before its caller was seized makes a task that is not traced.
        loop {
            let threads: Vec<_> = procfs::tasks(pid).collect();
            let mut has_grown = self.seize_borrowers(&space);
            for thread in threads {
                has_grown |= self.seize(thread, pid, &space).map_err(Unwatchable::Ptrace)?;
            }
            if !has_grown {
                break;
            }
            self.settle(&space, Sleepers::Leave)?;
        }
        space.is_covered.set(true);
        Ok(space)
    }

    /// `false` if the task is traced already, or has ended.
    fn seize(&mut self, tid: Tid, pid: Pid, space: &Rc<Space>) -> io::Result<bool> {
        match Tracee::seize_with_offspring(tid) {
            Ok(tracee) => {
                self.tasks.insert(tid, Task::new(tracee, pid, space.clone()));
                Ok(true)
            }
            Err(_) if procfs::tracer(tid) == Some(process::own_thread()) || !procfs::is_alive(tid) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Seizes the children that run in `space` while their parents wait in `vfork`, and says whether there were any.
    fn seize_borrowers(&mut self, space: &Rc<Space>) -> bool {
        let lenders = self.tasks.iter().filter(|(_, task)| Rc::ptr_eq(&task.space, space) && task.lends());
        let borrowers: Vec<_> = lenders.filter_map(|(&tid, _)| procfs::children(tid).pop()).collect();
        let origin = space.table.borrow().origin.clone();
        let is_here = |child: &Pid| procfs::auxiliary_vector(child.leader()).as_deref() == origin.as_deref();
        let seized = borrowers.into_iter().filter(is_here).map(|child| self.seize(child.leader(), child, space));
        seized.filter(|seized| matches!(seized, Ok(true))).count() > 0
    }
}
