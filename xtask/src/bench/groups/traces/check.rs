//! Runs `rvtrace check`, and makes sure that it did the whole job.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

use super::generate::Trace;
use crate::bench::report::{self, Report};
use crate::bench::{Bench, measure};
use crate::build;

/// Nanoseconds an event.
#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
}

impl Cost {
    pub fn of(run: &measure::Run, trace: &Trace) -> Self {
        let per_event = 1e9 / trace.events as f64;
        Self { wall: run.wall * per_event, cpu: run.cpu * per_event }
    }
}

pub fn time(bench: &Bench, spec: &str, trace: &Trace) -> Result<Cost> {
    verified(bench, Command::new(&bench.rvtrace), (spec, &[]), trace)
}

/// As [`time`], on a list of cores and with more options.
pub fn time_on(cores: &str, bench: &Bench, spec: (&str, &[&str]), trace: &Trace) -> Result<Cost> {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", cores]).arg(&bench.rvtrace);
    verified(bench, command, spec, trace)
}

/// The peak resident set, in bytes. GNU time measures it, since a child of ours would inherit our own peak.
pub fn memory(bench: &Bench, spec: &str, trace: &Trace) -> Result<f64> {
    let figure = NamedTempFile::new()?;
    let mut command = Command::new("time");
    command.args(["--quiet", "--format=%M", "--output"]).arg(figure.path()).arg(&bench.rvtrace);
    verified(bench, command, (spec, &[]), trace)?;
    Ok(fs::read_to_string(figure)?.trim().parse::<f64>()? * 1024.0)
}

fn verified(bench: &Bench, mut command: Command, (spec, options): (&str, &[&str]), trace: &Trace) -> Result<Cost> {
    let ending = if spec.ends_with(".qtl") { "" } else { ".rv" };
    command.args(["check", "--spec"]).arg(build::root().join(format!("xtask/properties/{spec}{ending}")));
    let run = measure::time(command.args(options).args(report::options(bench)).arg(trace.file.path()))?;
    let report = Report::take(bench, &run)?;
    let found: Vec<_> = report.errors.iter().map(|error| error["event_index"].as_u64()).take(5).collect();
    ensure!(report.events == trace.events, "{spec} read {} of {} events", report.events, trace.events);
    ensure!(found == [Some(trace.events)], "{spec} has violations at {found:?}, not only at {}", trace.events);
    Ok(Cost::of(&run, trace))
}
