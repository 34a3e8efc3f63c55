//! Waits for the tracees, and deals with their stops and ends.
//!
//! A request fails only if its task has been killed. A wait will tell of that, so such errors are dropped.

use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::exec::Parked;
use super::settle::NAP;
use super::space::{Space, Table};
use super::task::Task;
use crate::procfs::{self, JobState};
use crate::sys::nudge;
use crate::sys::process::{self, Change};
use crate::sys::ptrace::Stop;
use crate::sys::signal::Signal;
use crate::{Pid, Tid};

/// A wait always names the first tracee that is ready, so after this many stops all get a turn.
const SWEEP_INTERVAL: u32 = 32;

#[derive(Default)]
pub struct Tracer {
    pub tasks: HashMap<Tid, Task>,
    /// Tasks that are untraced for the length of an `execve`.
    pub parked: Vec<Parked>,
    /// New tasks that have stopped before their parents told of them.
    pub unannounced: HashSet<Tid>,
    /// The tables of the last processes to end, newest first. Each may have left a child of which it never told.
    pub departed: VecDeque<Table>,
    /// Why the debug registers of a thread could not be set.
    pub register_failure: Option<io::Error>,
    /// The stops that are put off, while a process is held.
    pub held: Option<Vec<(Tid, i32)>>,
    /// Whether each task is let go at its next stop.
    pub is_leaving: bool,
    /// The child whose exit status is another thread's to take.
    spared: Option<Pid>,
    stops: u32,
}

impl Tracer {
    pub fn new(spared: Option<Pid>) -> Self {
        Self { spared, ..Self::default() }
    }

    /// Waits for a stop, an end or a nudge, and deals with it; `false` if there are no tracees.
    pub fn serve_next(&mut self) -> bool {
        self.stops = self.stops.wrapping_add(1);
        if !self.parked.is_empty() {
            self.sweep_or_nap();
            return true;
        }
        if self.stops.is_multiple_of(SWEEP_INTERVAL) {
            self.sweep();
            return true;
        }
        match process::await_tracee() {
            // Resuming clears the report, which saves a system call for each breakpoint.
            Ok(Some((task, Change::Trapped(libc::SIGTRAP)))) => self.stopped(task.leader(), libc::SIGTRAP),
            Ok(Some((task, Change::Trapped(_)))) => {
                process::take_trap(Some(task)).into_iter().for_each(|(tid, status)| self.stopped(tid, status));
            }
            Ok(Some((task, _))) if Some(task) == self.spared => self.sweep_or_nap(),
            Ok(Some((task, _))) => self.reap(task),
            Ok(None) => {}
            Err(error) => return error.kind() == io::ErrorKind::Interrupted,
        }
        true
    }

    /// Deals with all that has happened, and says whether any task had stopped.
    pub fn sweep(&mut self) -> bool {
        let stops: Vec<_> = std::iter::from_fn(|| process::take_trap(None)).collect();
        while let Some(zombie) = process::any_zombie().filter(|&zombie| Some(zombie) != self.spared) {
            self.reap(zombie);
        }
        stops.iter().for_each(|&(tid, status)| self.stopped(tid, status));
        self.check_parked();
        !stops.is_empty()
    }

    pub fn sweep_or_nap(&mut self) {
        if !self.sweep() {
            std::thread::sleep(NAP);
        }
    }

    /// The task, if it is traced. The kernel does not tell of a leader that another thread's `execve` has replaced.
    pub fn task(&mut self, tid: Tid) -> Option<&mut Task> {
        self.tasks.get_mut(&tid).filter(|_| procfs::tracer(tid) == Some(process::own_thread()))
    }

    pub fn space_of(&mut self, tid: Tid) -> Option<Rc<Space>> {
        self.task(tid).map(|task| task.space.clone())
    }

    pub fn stop_signal(&self, pid: Pid) -> Option<Signal> {
        let threads = || self.tasks.iter().filter(|(_, task)| task.pid == pid);
        let signal = threads().find_map(|(_, task)| task.stopped_by)?;
        let is_whole = threads().all(|(&tid, task)| task.stopped_by.is_some() || !procfs::is_alive(tid));
        (is_whole && !JobState::open(pid).ok()?.is_being_continued()).then_some(signal)
    }

    fn reap(&mut self, task: Pid) {
        process::reap(task);
        self.remove(task.leader());
    }

    pub fn stopped(&mut self, tid: Tid, status: i32) {
        if self.keeps(tid, status) {
            return;
        }
        let _ = match Stop::of(status) {
            Stop::Exec => self.began_program(tid),
            stop => self.pass(tid, stop),
        };
    }

    fn pass(&mut self, tid: Tid, stop: Stop) -> io::Result<()> {
        if !self.tasks.contains_key(&tid) {
            self.adopt_unannounced(tid)?;
        }
        if stop == Stop::Spawn {
            self.adopt_child_of(tid)?;
        }
        self.steer_exec(tid, stop)?;
        let Some(task) = self.tasks.get_mut(&tid) else { return Ok(()) };
        if stop == Stop::SystemCall {
            return task.pass_system_call();
        }
        let signal = task.signal_to_deliver(stop)?;
        if let Err(error) = task.update_debug_registers()
            && !procfs::is_gone(&error)
        {
            self.register_failure = Some(error);
        }
        if self.is_leaving {
            if task.leave(stop, signal)? {
                self.tasks.remove(&tid);
            }
            return Ok(());
        }
        if matches!(stop, Stop::Group(_)) && Some(task.pid) == self.spared {
            nudge::main_thread();
        }
        task.go_on(stop, signal)
    }
}
