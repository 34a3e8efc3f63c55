//! Records calls with uftrace, and counts those that it recorded.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::bench::measure::Run;
use crate::bench::{Bench, measure};
use crate::build;

/// Runs a command, with the functions that match a regular expression patched. Also returns how many calls were recorded.
pub fn record(bench: &Bench, functions: &str, options: &[&str], command: &[&OsStr]) -> Result<(Run, u64)> {
    let folder = tempfile::tempdir_in(&bench.scratch)?;
    let data = folder.path().join("data");
    let mut record = Command::new("uftrace");
    // Events of the scheduler are work that rvtrace does not do.
    record.args(["record", "--no-libcall", "--no-event", "-P", functions, "--data"]).arg(&data);
    let run = measure::time(record.args(options).args(command))?;
    ensure!(run.status.success(), "uftrace failed ({}):\n{}", run.status, run.stderr);

    let mut report = Command::new("uftrace");
    let table = build::succeed(report.args(["report", "--no-pager", "--output-fields=call", "--data"]).arg(&data))?;
    let calls = |row: &str| row.split_whitespace().next()?.parse::<u64>().ok();
    Ok((run, String::from_utf8_lossy(&table).lines().filter_map(calls).sum()))
}
