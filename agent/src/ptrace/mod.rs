//! The tracer of the ptrace back end.
//!
//! The runtime and the trampolines are the inline back end's. A breakpoint is an `int3` in place of a jump: the tracer
//! sends the thread that hits it on to the site's trampoline, so nothing is ever single-stepped. A process is traced
//! from its first breakpoint or watchpoint on, with all that it starts, until it runs another program.

mod attach;
mod birth;
mod breakpoints;
mod claims;
mod exec;
mod hold;
mod jump;
mod restart;
mod sealed;
mod settle;
mod space;
mod task;
#[cfg(test)]
mod tests;
mod thread;
mod tracer;
mod trap;
mod watchpoints;

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

pub use breakpoints::Breakpoint;
use claims::{Claim, Claims};
use jump::Jump;
pub use restart::{RESTART_BLOCK, avoid_restart, hidden_interruption};
use space::Space;
use thread::TracerThread;
use tracer::Tracer;
use watchpoints::Watcher;
pub use watchpoints::Watchpoint;

use crate::error::Unwatchable;
use crate::mutex::lock;
use crate::procfs::{self, Memory};
use crate::run::Run;
use crate::sys::nudge;
use crate::sys::ptrace::{ThreadState, Tracee};
use crate::sys::signal::Signal;
use crate::{Pid, Tid};

/// How all other threads reach the tracer's, which starts when it is first needed.
#[derive(Default)]
pub struct Supervisor {
    thread: Mutex<Option<Arc<TracerThread>>>,
    claims: Claims,
    spared: OnceLock<Pid>,
    has_started: AtomicBool,
}

impl Supervisor {
    /// An error if another tool has a breakpoint in the place of one of these. No tracer hears of a uprobe's trap.
    pub fn require_vacant(&self, tid: Tid, memory: &Memory, breakpoints: &[Breakpoint]) -> Result<(), Unwatchable> {
        let taken = breakpoints::taken(memory, breakpoints).map_err(Unwatchable::Sealed)?;
        if taken.is_empty() {
            return Ok(());
        }
        let are_own = move |space: &Space| taken.iter().all(|&address| space.trampoline(address).is_some());
        let are_own = self.ask(move |tracer| tracer.space_of(tid).is_some_and(|space| are_own(&space)));
        if are_own == Some(true) { Ok(()) } else { Err(Unwatchable::Changed) }
    }

    /// Traces all threads of `tid`'s process and all that they start, and then writes the breakpoints.
    pub fn set_breakpoints(&self, tid: Tid, memory: &Memory, breakpoints: &[Breakpoint]) -> Result<(), Unwatchable> {
        if breakpoints.is_empty() {
            return Ok(());
        }
        let (code, added) = (breakpoints::Code::read(memory, breakpoints)?, breakpoints.to_vec());
        self.traced(tid, move |tracer| {
            tracer.attach(tid)?.add_breakpoints(added);
            Ok(())
        })?;
        code.write(memory).map_err(Unwatchable::Sealed)
    }

    /// Sets debug registers in all present and future threads and forks; `false` if too few are left. Accesses by
    /// instructions in `runtime` are ignored.
    pub fn watch(
        &self,
        run: &Arc<Run>,
        tid: Tid,
        watchpoint: Watchpoint,
        runtime: Range<u64>,
    ) -> Result<bool, Unwatchable> {
        let (run, program) = (run.clone(), std::fs::read_link(procfs::path(tid, "exe")).unwrap_or_default());
        let report = move |pid, reason: Unwatchable| {
            run.unwatched(pid, &program, format!("it uses a watched variable, and {reason}"), reason.help());
        };
        let unseen = procfs::Maps::read(tid)?
            .iter()
            .filter(procfs::Mapping::is_glibc_loader)
            .map(|it| it.range)
            .chain([runtime])
            .collect();
        self.traced(tid, move |tracer| tracer.watch(tid, watchpoint, Watcher { unseen, report: Box::new(report) }))
    }

    /// Traces `tid`'s process, and keeps all its threads stopped while `work` runs.
    pub fn holding<T>(&self, tid: Tid, work: impl FnOnce() -> T) -> Result<T, Unwatchable> {
        let result = self.traced(tid, move |tracer| tracer.hold(tid)).map(|()| work());
        self.ask(Tracer::release);
        result
    }

    /// Those of some threads, inside [`Self::holding`].
    pub fn states_of_held(&self, tids: Vec<Tid>) -> Vec<ThreadState> {
        self.ask(move |_| tids.into_iter().filter_map(|tid| Tracee(tid).state().ok()).collect()).unwrap_or_default()
    }

    /// Keeps all other threads from tracing a process, or following it through `execve`.
    pub fn keep_to_itself(&self, pid: Pid) -> Result<Claim<'_>, Unwatchable> {
        self.claims.exclusive(pid)
    }

    /// Forgets the breakpoints and watchpoints of a module that was unloaded.
    pub fn forget(&self, tid: Tid, addresses: Range<u64>) {
        self.ask(move |tracer| tracer.space_of(tid).map(|space| space.forget(&addresses)).is_some());
    }

    /// Writes a jump over the start of `window`, into which nothing branches, while other threads run. If that cannot
    /// be made safe, it changes nothing and returns `false`. A process that was not traced is not traced afterwards.
    pub fn write_jump(
        &self,
        tid: Tid,
        memory: &Memory,
        window: Range<u64>,
        jump: &[u8],
        trampoline: u64,
    ) -> Result<bool, Unwatchable> {
        self.add_jump(tid, memory, Jump { window, bytes: jump.into(), trampoline })
    }

    fn add_jump(&self, tid: Tid, memory: &Memory, jump: Jump) -> Result<bool, Unwatchable> {
        let pid = procfs::process_of(tid).ok_or_else(gone)?;
        if self.ask(move |tracer| tracer.space_of(tid).is_some()) == Some(true) {
            return self.traced(tid, move |tracer| tracer.write_jump(tid, &jump));
        }
        if procfs::tasks(pid).all(|task| task == tid) {
            return memory.write(jump.window.start, &jump.bytes).map(|()| true).map_err(Unwatchable::Sealed);
        }
        let _claim = self.claims.exclusive(pid)?;
        // Only the end of its tracer lets a task go without stopping it.
        let visitor = self.start_thread()?;
        let written = visitor.call(move |tracer| tracer.write_jump(tid, &jump));
        visitor.finish();
        written.ok_or_else(gone)?
    }

    /// Keeps tracers from attaching to a process while another thread follows one of its tasks through `execve`.
    pub fn keep_off(&self, pid: Pid) -> Claim<'_> {
        self.claims.shared(pid)
    }

    /// Has the tracer's thread hand a task over, stopped, once its `execve` has succeeded; `false` if it is not traced.
    pub fn follow_exec(&self, tid: Tid, heir: impl FnOnce(Tracee) + Send + 'static) -> bool {
        self.ask(move |tracer| tracer.follow_exec(tid, Box::new(heir))) == Some(true)
    }

    /// Has a task make its next `execve` untraced.
    pub fn let_exec_go(&self, tid: Tid) {
        self.ask(move |tracer| tracer.let_exec_go(tid));
    }

    /// Leaves the exit status of a child of this process for the thread that started it.
    pub fn spare(&self, child: Pid) {
        let _ = self.spared.set(child);
    }

    /// Once this holds, no `SIGCHLD` tells of a child that stops.
    pub fn has_started(&self) -> bool {
        self.has_started.load(SeqCst)
    }

    /// The signal by which a traced process is stopped. Its parent here cannot learn that by waiting.
    pub fn stop_signal(&self, pid: Pid) -> Option<Signal> {
        self.ask(move |tracer| tracer.stop_signal(pid))?
    }

    /// Takes all breakpoints and watchpoints out of the processes that are left, and lets them go.
    pub fn finish(&self) {
        let thread = self.thread().take();
        thread.inspect(|thread| thread.finish());
    }

    /// `None` if nothing was ever traced.
    fn ask<T: Send + 'static>(&self, question: impl FnOnce(&mut Tracer) -> T + Send + 'static) -> Option<T> {
        let thread = self.thread().clone();
        thread?.call(question)
    }

    /// Runs work that may attach to `tid`'s process.
    fn traced<T: Send + 'static>(
        &self,
        tid: Tid,
        work: impl FnOnce(&mut Tracer) -> Result<T, Unwatchable> + Send + 'static,
    ) -> Result<T, Unwatchable> {
        let _claim = self.claims.exclusive(procfs::process_of(tid).ok_or_else(gone)?)?;
        let thread = match &mut *self.thread() {
            Some(thread) => thread.clone(),
            vacant => vacant.insert(Arc::new(self.start_thread()?)).clone(),
        };
        thread.call(work).ok_or_else(gone)?
    }

    fn start_thread(&self) -> io::Result<TracerThread> {
        let thread = TracerThread::start(self.spared.get().copied())?;
        if !self.has_started.swap(true, SeqCst) {
            nudge::main_thread();
        }
        Ok(thread)
    }

    fn thread(&self) -> MutexGuard<'_, Option<Arc<TracerThread>>> {
        lock(&self.thread)
    }
}

fn gone() -> Unwatchable {
    Unwatchable::Ptrace(procfs::gone())
}
