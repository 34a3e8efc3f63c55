//! Runs a program under the specs, from loading them to the exit status.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent::Exit;
use probes::Plan;

use crate::cli::{Backend, Launch, Reporting, Specs};
use crate::failure::Failure;
use crate::locks::LockObserver;
use crate::report::Reporter;

const VIOLATION: Exit = Exit::Status(66);

/// All that can be refused is refused before the program starts.
pub fn run(specs: &Specs, reporting: &Reporting, launch: &Launch) -> Result<Exit, Failure> {
    let Launch { backend: Backend::Auto | Backend::Inline, command } = launch;
    let (program, arguments) = command.split_first().expect("the command line requires a program");
    let spec = specs.load()?;
    let plan = Plan::new(&spec)?;
    reporting.spare(spec.files.iter().map(PathBuf::as_path).chain([Path::new(program)]))?;
    let unwritable = |cause| Failure::Output { path: reporting.output.clone(), cause };
    let reporter = Reporter::new(reporting.format, reporting.output.as_deref()).map_err(unwritable)?;
    let observer = Arc::new(LockObserver::new(&spec, &plan, reporter));

    let exit = agent::launch(plan, program, arguments, observer.clone())?;

    let mut outcome = observer.finish();
    // In `rvtrace -- app 2>&1 | head` the reader has had enough, which is no fault of ours.
    let is_unwanted = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe && reporting.output.is_none();
    match outcome.failure.take() {
        Some(cause) if !is_unwanted(&cause) => Err(unwritable(cause)),
        _ if reporting.rejects(&outcome) => Ok(VIOLATION),
        _ => Ok(exit),
    }
}
