//! Starts a program that keeps the pid which its supervisor knows.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use agent::{Exit, Observer, Watcher};
use clap::Args;
use probes::{Backend, Plan};

use crate::failure::Failure;

/// A watcher whose reader has stalled outlives the program by this much.
const LONGEST_EPILOGUE: Duration = Duration::from_secs(20);

/// How the program is started.
#[derive(Debug, Args)]
pub struct Service {
    /// For services: become the program, with this pid and its own exit status, and watch it from another process
    #[arg(long, conflicts_with_all = ["pid", "cgroup", "system", "confirm", "strict"])]
    pub keep_pid: bool,
}

/// Returns in the watcher, once `run` has. The calling process becomes the program, and returns only if that fails.
pub fn run(
    (program, arguments): (&OsStr, &[OsString]),
    run: impl FnOnce(&dyn Fn(Plan, Arc<dyn Observer>) -> Result<Exit, Failure>) -> Result<Exit, Failure>,
) -> Result<Exit, Failure> {
    let watcher = Watcher::split_off(program, arguments)?;
    let ending = run(&|plan, observer| {
        require_inline(plan.backend())?;
        watcher.watch(plan, observer)?;
        _ = thread::Builder::new().spawn(|| {
            thread::sleep(LONGEST_EPILOGUE);
            Exit::Status(0).imitate()
        });
        Ok(Exit::Status(0))
    });
    match ending {
        // It has said why it could not become the program, or was killed.
        Err(Failure::Launch(error)) if error.is_death() => Ok(Exit::Status(error.status())),
        ending => ending,
    }
}

fn require_inline(backend: Backend) -> Result<(), Failure> {
    let (message, help) = match backend {
        Backend::Auto | Backend::Inline => return Ok(()),
        Backend::Ptrace => (
            "--keep-pid sets no breakpoints, since they would kill the program if rvtrace died",
            "leave out `--backend`",
        ),
        Backend::Ebpf => (
            "--keep-pid cannot use the eBPF back end, which `--backend ebpf` and probes in the kernel need",
            "start the service as it is, and watch it from outside with `rvtrace --cgroup PATH` or `--pid PID`",
        ),
    };
    Err(Failure::Refused { message: message.into(), help: help.into() })
}
