//! Starts a program under the specs.

use std::ffi::OsString;
use std::path::PathBuf;

use agent::Exit;

use crate::cli::{Reporting, Specs, Watching};
use crate::failure::Failure;
use crate::live::{self, Subject};
use crate::service;

pub fn run(specs: &Specs, reporting: &Reporting, watching: &Watching, command: &[OsString]) -> Result<Exit, Failure> {
    let (program, arguments) = command.split_first().expect("the command line requires a program");
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let in_path = std::env::split_paths(&folders).map(|folder| folder.join(program));
    let files = in_path.chain(arguments.iter().map(PathBuf::from)).collect();
    let subject = Subject {
        is_running: false,
        reach: probes::Reach::Process,
        program: Some(program.into()),
        files,
        command: command.into(),
    };
    if watching.service.keep_pid {
        return service::run((program, arguments), |watch| live::run(specs, reporting, watching, subject, watch));
    }
    live::run(specs, reporting, watching, subject, |plan, observer| {
        Ok(agent::launch(plan, program, arguments, observer)?)
    })
}
