//! Watches processes that are running already.

use std::path::PathBuf;
use std::time::Duration;

use agent::{Exit, Scope};
use probes::Reach;

use crate::cli::{Reporting, Specs, Watching};
use crate::failure::Failure;
use crate::live::{self, Subject};

pub fn run(
    specs: &Specs,
    reporting: &Reporting,
    watching: &Watching,
    scope: &Scope,
    duration: Option<Duration>,
) -> Result<Exit, Failure> {
    let (reach, program) = match scope {
        Scope::Process(pid) => (Reach::Process, Some(PathBuf::from(format!("/proc/{}/exe", pid.0)))),
        Scope::Cgroup(_) => (Reach::Cgroup, None),
        Scope::System => (Reach::System, None),
    };
    let subject = Subject { is_running: true, reach, program, files: Vec::new(), command: Vec::new() };
    live::run(specs, reporting, watching, subject, |plan, observer| {
        Ok(agent::attach(plan, scope, duration, observer).map(|()| Exit::Status(0))?)
    })
}
