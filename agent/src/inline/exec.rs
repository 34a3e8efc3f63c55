//! Follows a task into its next program, and starts a family there.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use abi::seccomp::Filters;

use super::arena::Arena;
use super::attached::inject_after_exec;
use super::family::{Asker, Family, Inbox};
use super::inject::{self, Runtime};
use super::install::Installed;
use super::seccomp;
use crate::error::Unwatchable;
use crate::run::Run;
use crate::sys::futex::SignOfLife;
use crate::sys::ptrace::{Stop, Tracee, Until};
use crate::sys::signal::SignalSet;
use crate::{Pid, Tid, procfs};

/// A task that makes this many system calls has left its `execve` through a signal handler.
const MOST_STOPS: usize = 10_000;

/// Injects the runtime into a tracee that is stopped in `execve`, and serves its family to the end.
///
/// `injected` hears how that went while the program has yet to run.
pub fn start_family(run: &Arc<Run>, tracee: Tracee, injected: impl FnOnce(Result<(), Unwatchable>)) {
    start_family_under(seccomp::own_filters(), run, tracee, injected);
}

fn start_family_under(
    inherited: Filters,
    run: &Arc<Run>,
    mut tracee: Tracee,
    injected: impl FnOnce(Result<(), Unwatchable>),
) {
    let let_run = |result, tracee: Tracee| {
        injected(result);
        tracee.try_detach(0).is_ok()
    };
    match inject(run, &mut tracee, inherited) {
        Ok((runtime, arena)) => serve(run, runtime, arena, || let_run(Ok(()), tracee)),
        Err(reason) => _ = let_run(Err(reason), tracee),
    }
}

/// As [`start_family`], for a thread that has other tracees to go back to.
fn start_family_elsewhere(inherited: Filters, run: &Arc<Run>, mut tracee: Tracee) -> Result<(), Unwatchable> {
    let started = inject(run, &mut tracee, inherited).and_then(|(runtime, arena)| {
        let (run, (waiting, is_served)) = (run.clone(), mpsc::channel::<()>());
        std::thread::Builder::new().spawn(move || {
            SignalSet::all().block_exactly();
            serve(&run, runtime, arena, || waiting.send(()).is_ok());
        })?;
        let _ = is_served.recv();
        Ok(())
    });
    tracee.detach(0);
    started
}

fn inject(run: &Run, tracee: &mut Tracee, inherited: Filters) -> Result<(Runtime, Arena), Unwatchable> {
    let inject = if run.catalog.plan().attaches() { inject_after_exec } else { inject::inject };
    inject(tracee, inherited, run)
}

/// Calls `let_run` once the runtime would find the agent listening, or never will. That says whether the program lives.
fn serve(run: &Arc<Run>, runtime: Runtime, arena: Arena, let_run: impl FnOnce() -> bool) {
    let inbox = Arc::new(Inbox::new(arena));
    let Some(_membership) = run.join(inbox.clone()) else {
        let_run();
        return;
    };
    let _alive = SignOfLife::new(&inbox.arena.header().agent);
    // The first process announces itself as a forked one does.
    inbox.arena.header().forks_pending.store(1, Relaxed);
    run.kept.iter().for_each(|kept| kept.brief(inbox.arena.header(), runtime.first));
    if let_run() {
        let installed = Installed::new(&runtime);
        Family::new(run, &inbox, runtime, installed).serve();
    }
}

/// A task that waits to hear that it may call `execve`.
pub struct Request {
    pub tid: Tid,
    /// The process whose memory it runs in, which is its parent after a `vfork`.
    pub pid: Pid,
    /// That of the program which it is leaving.
    pub runtime: Runtime,
    pub path: PathBuf,
    pub filters: Filters,
    pub asker: Asker,
}

impl Request {
    /// Follows the task on a thread of its own.
    pub fn follow(self, run: &Arc<Run>) {
        let request = Arc::new(self);
        let work = {
            let (request, run) = (request.clone(), run.clone());
            move || request.trace(&run)
        };
        if let Err(error) = std::thread::Builder::new().spawn(work) {
            request.refuse(run, &error.into());
        }
    }

    /// Lets the task run a set-id program.
    pub fn let_go(self, run: &Arc<Run>) {
        run.supervisor.let_exec_go(self.tid);
        self.refuse(run, &Unwatchable::Privileged);
    }

    /// Lets the task run its next program unwatched.
    fn refuse(&self, run: &Run, reason: &Unwatchable) {
        self.report(run, self.tid, reason);
        self.asker.proceed();
    }

    fn report(&self, run: &Run, tid: Tid, reason: &Unwatchable) {
        if !reason.is_death() {
            run.unentered(tid, self.path.clone(), reason, reason.help());
        }
    }

    fn trace(self: Arc<Self>, run: &Arc<Run>) {
        // A service's run ends with its last family, which must not seem to be this one.
        let between_families = run.kept.as_ref().and_then(|_| run.join(self.asker.inbox.clone()));
        let claim = run.supervisor.keep_off(self.pid);
        // The `execve` of another thread may kill it at any moment, and that thread may then take its id.
        if self.runtime.is_left_by(self.tid) {
            return;
        }
        let inherited = self.filters;
        let (request, own_run) = (self.clone(), run.clone());
        let in_next_program = move |tracee: Tracee| {
            request.asker.inbox.replaced(tracee.pid());
            let started = start_family_elsewhere(inherited, &own_run, tracee);
            started.unwrap_or_else(|reason| request.report(&own_run, tracee.pid().leader(), &reason));
        };
        if run.supervisor.follow_exec(self.tid, in_next_program) {
            return self.asker.proceed();
        }
        let mut tracee = match Tracee::seize(self.tid).and_then(|tracee| tracee.interrupt().map(|()| tracee)) {
            Ok(tracee) => tracee,
            Err(_) if procfs::is_traced_by_agent(self.tid) || self.runtime.is_left_by(self.tid) => {
                return self.asker.proceed();
            }
            Err(error) => return self.refuse(run, &Unwatchable::Ptrace(error)),
        };
        let is_next_program = self.runtime.is_left_by(self.tid);
        self.asker.proceed();
        // Another thread of the agent may have to trace that.
        if is_next_program {
            return tracee.detach_once_stopped();
        }
        if !reaches_next_program(&mut tracee).unwrap_or(false) {
            return tracee.detach(0);
        }
        drop(claim);
        let pid = tracee.pid();
        self.asker.inbox.replaced(pid);
        // This lets go of the old family's arena.
        start_family_under(inherited, run, tracee, move |result| {
            result.unwrap_or_else(|reason| self.report(run, pid.leader(), &reason));
            drop(between_families);
        });
    }
}

/// Runs a tracee until its `execve` has succeeded or failed.
fn reaches_next_program(tracee: &mut Tracee) -> std::io::Result<bool> {
    let mut stop = tracee.wait(Until::SystemCall)?;
    for _ in 0..MOST_STOPS {
        if stop == Stop::Exec {
            return Ok(true);
        }
        let is_exec = matches!(tracee.registers()?.orig_rax as i64, libc::SYS_execve | libc::SYS_execveat);
        tracee.resume(Until::SystemCall, 0)?;
        stop = tracee.wait(Until::SystemCall)?;
        if is_exec {
            return Ok(stop == Stop::Exec);
        }
    }
    Ok(false)
}
