//! Starts a program in this very process, and watches it from another.
//!
//! The two halves share a socket. The watcher sends its pid, the original answers once it may be traced, and the watcher
//! then sends its [`Decision`]. Whatever the watcher holds up, its own end lets go, so all that it says comes first.

mod exit;
mod kept;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::thread;

pub use exit::Exiting;
pub use kept::Kept;

use super::exec_error;
use crate::error::Unwatchable;
use crate::modules::Catalog;
use crate::run::Run;
use crate::sys::child::Words;
use crate::sys::inherited::{self, Inherited};
use crate::sys::ptrace::{Tracee, Until};
use crate::sys::split::{self, Half};
use crate::sys::{process, signal};
use crate::{Exit, LaunchError, Observer, Pid, inline, procfs};

/// That of rvtrace's own errors.
const FAILURE: u8 = 125;

#[repr(u8)]
enum Decision {
    Start,
    /// The watcher says why.
    GiveUp,
}

/// The process that watches a program which keeps its pid. Unless it gets to [`Self::watch`], the program does not run.
pub struct Watcher {
    pid: Pid,
    program: OsString,
    /// The original takes its closing for the end of the watcher.
    socket: ManuallyDrop<UnixStream>,
}

impl Watcher {
    /// Succeeds in a new process, with all signals blocked. The calling one becomes `program`, and returns only if
    /// that cannot be. Call it before starting any thread.
    pub fn split_off(program: &OsStr, arguments: &[OsString]) -> Result<Self, LaunchError> {
        let unwatchable = |error: io::Error| LaunchError::Unwatchable(program.into(), error.into());
        let (pid, (own, watchers)) = (Pid::own(), UnixStream::pair().map_err(unwatchable)?);
        let words = Words::new(program, arguments).map_err(unwatchable)?;
        let inherited = Inherited::set_aside();
        if let Half::Watcher = split::split().map_err(unwatchable)? {
            let _ = (&watchers).write_all(&Pid::own().0.to_ne_bytes());
            return Ok(Self { pid, program: program.into(), socket: ManuallyDrop::new(watchers) });
        }
        drop(watchers);
        inherited.restore();
        await_start(&own).map_err(|_| LaunchError::Unwatchable(program.into(), Unwatchable::NoWatcher))?;
        Err(exec_error(program.into(), words.execute()))
    }

    /// Lets the program run with the probes of `plan`, until the last of its processes has ended, as every
    /// [`crate::ProcessObserver`] has by the return. The program may be waiting for the end of this process by then.
    pub fn watch(&self, plan: probes::Plan, observer: Arc<dyn Observer>) -> Result<(), LaunchError> {
        process::grow_heaps_in_large_steps();
        let _ = inherited::release_descriptors();
        let mut run = Run::new(Catalog::new(plan), observer, process::raise_limits());
        run.kept = Some(Kept::new(self.pid));
        let run = Arc::new(run);
        let blame = |reason| if procfs::is_ending(self.pid.leader()) { procfs::gone().into() } else { reason };
        self.start(&run).map_err(|reason| LaunchError::Unwatchable(self.program.clone().into(), blame(reason)))?;
        run.await_end();
        run.finish();
        run.supervisor.finish();
        Ok(())
    }

    fn start(&self, run: &Arc<Run>) -> Result<(), Unwatchable> {
        inline::start_pulse(run)?;
        let (mut socket, (sender, result)) = (self.socket.try_clone()?, mpsc::channel());
        socket.read_exact(&mut [0])?;
        let (own_run, pid) = (run.clone(), self.pid);
        let mut reach_program = move || {
            let mut tracee = Tracee::seize(pid.leader()).map_err(Unwatchable::Ptrace)?;
            socket.write_all(&[Decision::Start as u8])?;
            tracee.wait(Until::Exec)?;
            Ok(tracee)
        };
        let trace = move || match reach_program() {
            Err(reason) => _ = sender.send(Err(reason)),
            Ok(tracee) => inline::start_family(&own_run, tracee, |result| {
                let is_doomed = result.is_err() && doom(tracee);
                let _ = sender.send(result);
                if is_doomed {
                    loop {
                        thread::park();
                    }
                }
            }),
        };
        thread::Builder::new().spawn(trace)?;
        run.catalog.anticipate();
        result.recv().unwrap_or_else(|error| Err(io::Error::other(error).into()))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.socket.write_all(&[Decision::GiveUp as u8]);
    }
}

/// An error if the watcher has died without a word.
fn await_start(mut socket: &UnixStream) -> io::Result<()> {
    let (mut watcher, mut decision) = ([0; 4], [0]);
    socket.read_exact(&mut watcher)?;
    split::admit_tracer(Pid(i32::from_ne_bytes(watcher)));
    // A watcher that has given up may be gone already.
    let _ = socket.write_all(&[0]);
    socket.read_exact(&mut decision)?;
    if decision != [Decision::Start as u8] {
        let _ = socket.read_to_end(&mut Vec::new());
        Exit::Status(FAILURE).imitate();
    }
    Ok(())
}

/// A program that cannot be watched must not run, but the process is the one whose status counts. Says whether it is
/// now stopped, to exit with rvtrace's status once it is let go.
fn doom(mut tracee: Tracee) -> bool {
    tracee.divert_to_exit(FAILURE).inspect_err(|_| signal::send(tracee.pid(), libc::SIGKILL)).is_ok()
}
