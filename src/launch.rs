//! Runs a program under the specs, from loading them to the exit status.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent::Exit;
use probes::{Options, Plan};

use crate::cli::{Launch, Reporting, Specs};
use crate::failure::Failure;
use crate::locks::LockObserver;
use crate::report::Reporter;

const STREAM: &str = "standard error";

/// All that can be refused is refused before the program starts.
pub fn run(specs: &Specs, reporting: &Reporting, launch: &Launch) -> Result<Exit, Failure> {
    let Launch { backend, command, .. } = launch;
    let (program, arguments) = command.split_first().expect("the command line requires a program");
    let spec = specs.load()?;
    if let Some(property) = spec.properties.first() {
        let message = format!("the property `{}` cannot be checked on a running program yet", property.name);
        let help = "check it on a trace file, with `rvtrace check --spec SPEC TRACE`";
        return Err(Failure::in_spec(&spec, &property.origin, &message, help));
    }
    let plan = Plan::new(&spec, Options { backend: (*backend).into(), ..Options::default() })?;
    reporting.spare(spec.files.iter().map(PathBuf::as_path).chain([Path::new(program)]))?;
    let unwritable = |cause| reporting.unwritable(STREAM, cause);
    let reporter = Reporter::new(reporting.format, reporting.output.as_deref()).map_err(unwritable)?;
    let observer = Arc::new(LockObserver::new(&spec, &plan, reporter));

    let exit = agent::launch(plan, program, arguments, observer.clone())?;

    reporting.exit(STREAM, observer.finish(), exit)
}
