//! Checks the locks of a RAPID trace.

use std::io::Read;

use agent::Exit;
use language::hierarchy::Hierarchy;

use super::STREAM;
use super::progress::Progress;
use crate::cli::Check;
use crate::failure::Failure;
use crate::locks::TraceLocks;
use crate::memory;
use crate::report::{LockTraceReport, Printer};
use crate::trace::{Fault, LockTrace};

pub fn run(
    check: &Check,
    hierarchy: &Hierarchy,
    (name, source): (&str, impl Read + Send + 'static),
    mut printer: Printer,
    progress: Progress,
) -> Result<Exit, Failure> {
    let (mut trace, mut locks) = (LockTrace::default(), TraceLocks::new(!hierarchy.levels.is_empty()));
    let read = trace.read(source, |operation| locks.judge(operation));
    drop(progress);
    let is_named_so = name.split('.').skip(1).any(|extension| extension == "std");
    match read {
        Err(record) if trace.events > 0 || is_named_so || !matches!(record.fault, Fault::Worded(_)) => {
            printer.abandon();
            Err(Failure::BadRecord { trace: name.into(), record })
        }
        _ if trace.events == 0 && !is_named_so => Err(Failure::NoProperties),
        _ => {
            let report = LockTraceReport { trace: &trace, hierarchy, file: name.into(), is_prefix: check.prefix };
            let found = locks.finish();
            memory::last_look(|caveat| printer.caveat(&caveat));
            let outcome = report.write(&found, printer);
            check.reporting.exit(STREAM, outcome, Exit::Status(0))
        }
    }
}
