//! Starts a program under probes, and stands in for it until it ends.

mod rerun;
mod service;
mod stand_in;
mod stragglers;

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use probes::Backend;
pub use rerun::{RerunEnd, rerun};
pub use service::{Exiting, Kept, Watcher};

use crate::ebpf::Session;
use crate::error::Unwatchable;
use crate::modules::Catalog;
use crate::run::Run;
use crate::sys::child::{Bystander, Surroundings, Waiting};
use crate::sys::inherited::{self, Inherited};
use crate::sys::ptrace::{Tracee, Until};
use crate::sys::{process, signal};
use crate::{Exit, LaunchError, Notice, Observer, Pid, inline};

/// Runs `program` with the probes of `plan` until it ends. Every [`crate::ProcessObserver`] has ended by the return.
///
/// Call it before starting any thread: it blocks the signals that it passes on, and threads inherit that.
pub fn launch(
    plan: probes::Plan,
    program: &OsStr,
    arguments: &[OsString],
    observer: Arc<dyn Observer>,
) -> Result<Exit, LaunchError> {
    let unwatchable = |reason| LaunchError::Unwatchable(program.into(), reason);
    process::grow_heaps_in_large_steps();
    let inherited = Inherited::set_aside();
    process::adopt_orphans();
    let bystander = Bystander::fork().map_err(|error| unwatchable(error.into()))?;
    let Waiting { pid, gate, failure } = Waiting::fork(program, arguments, inherited, Surroundings::Shared)
        .map_err(|error| unwatchable(error.into()))?;
    let run = Arc::new(Run::new(Catalog::new(plan), observer, process::raise_limits()));
    run.supervisor.spare(pid);
    let session = (run.catalog.plan().backend() == Backend::Ebpf).then(|| Session::new(&run, None)).transpose();
    let session =
        session.inspect_err(|_| signal::send(pid, libc::SIGKILL)).map_err(|error| unwatchable(error.into()))?;
    let started = start(&run, session.clone(), pid, gate);
    let _ = inherited::release_descriptors();
    let exit = stand_in::until_exit(pid, bystander, &run.supervisor);
    stragglers::let_end(&run);
    session.iter().for_each(|session| session.stop());
    run.finish();
    run.supervisor.finish();
    match started {
        Err(reason) if !reason.is_death() => return Err(unwatchable(reason)),
        Err(_) => failure.read().map_or(Ok(()), |error| Err(exec_error(program.into(), error)))?,
        Ok(()) => {}
    }
    let outlived = stragglers::find(&run);
    if !outlived.is_empty() {
        run.observer.notice(Notice::Outlived(outlived));
    }
    session.inspect(|session| session.detach());
    Ok(exit)
}

/// Lets the child become the program, with probes. If that cannot be, the child is killed before the program runs.
fn start(run: &Arc<Run>, session: Option<Arc<Session>>, pid: Pid, gate: PipeWriter) -> Result<(), Unwatchable> {
    let (sender, result) = mpsc::channel();
    let report = move |result: Result<(), Unwatchable>| {
        if result.is_err() {
            signal::send(pid, libc::SIGKILL);
        }
        let _ = sender.send(result);
    };
    // The gate must stay shut until the child is traced or killed.
    let (gate, own_run) = (Arc::new(gate), run.clone());
    let (own_gate, report_here) = (gate.clone(), report.clone());
    let trace = move || match Tracee::seize(pid.leader()) {
        Ok(mut tracee) => {
            drop(own_gate);
            match (tracee.wait(Until::Exec), session) {
                (Ok(_), Some(session)) => session.launched(tracee, report),
                (Ok(_), None) => inline::start_family(&own_run, tracee, report),
                (Err(error), _) => report(Err(error.into())),
            }
        }
        Err(error) => report(Err(Unwatchable::Ptrace(error))),
    };
    if let Err(error) = std::thread::Builder::new().spawn(trace) {
        report_here(Err(error.into()));
    }
    drop((gate, report_here));
    run.catalog.anticipate();
    result.recv().unwrap_or_else(|error| Err(io::Error::other(error).into()))
}

fn exec_error(program: PathBuf, error: io::Error) -> LaunchError {
    let is_searched = program.components().count() == 1;
    let in_path = |name: &Path| {
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(name).is_file())
    };
    match error.kind() {
        io::ErrorKind::NotFound if if is_searched { in_path(&program) } else { program.is_file() } => {
            LaunchError::NoInterpreter(program)
        }
        io::ErrorKind::NotFound => LaunchError::NotFound(program),
        _ => LaunchError::NotExecutable(program, error),
    }
}
