//! Runs rvtrace with a JSON report, and reads what it found.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Bench;
use super::measure::Run;
use crate::demo::VIOLATION_STATUS;

const FILE: &str = "report.jsonl";

/// The command to which a program and its arguments are added.
pub fn rvtrace(bench: &Bench) -> Command {
    let mut command = Command::new(&bench.rvtrace);
    command.args(options(bench)).arg("--");
    command
}

/// The options that put a report where [`Report::take`] finds it.
pub fn options(bench: &Bench) -> [OsString; 3] {
    ["--format=json".into(), "--output".into(), bench.scratch.path().join(FILE).into()]
}

pub struct Report {
    pub errors: Vec<Value>,
    pub events: u64,
}

impl Report {
    /// Takes the report of a run of [`rvtrace`]. It must be whole, since losing events is a way to look fast.
    pub fn take(bench: &Bench, run: &Run) -> Result<Self> {
        let path = bench.scratch.path().join(FILE);
        let failure = || format!("rvtrace did not finish its report ({}):\n{}", run.status, run.stderr);
        let text = fs::read_to_string(&path).with_context(failure)?;
        fs::remove_file(path)?;
        let mut records: Vec<Value> =
            text.lines().map(serde_json::from_str).collect::<Result<_, _>>().with_context(failure)?;
        let summary = records.pop().filter(|last| last["type"] == "summary").with_context(failure)?;
        ensure!(summary["lost"] == 0, "rvtrace lost events: {summary}");
        records.retain(|record| record["severity"] == "error");
        Ok(Self { errors: records, events: summary["events"].as_u64().with_context(failure)? })
    }

    /// As [`Self::take`], for a program with one planted violation.
    pub fn take_planted(bench: &Bench, run: &Run) -> Result<Self> {
        let report = Self::take(bench, run)?;
        ensure!(
            report.errors.len() == 1,
            "rvtrace must report the planted violation alone, but found {:?}",
            report.messages()
        );
        ensure!(run.status.code() == Some(VIOLATION_STATUS), "rvtrace ended with {}", run.status);
        Ok(report)
    }

    pub fn messages(&self) -> Vec<&str> {
        self.errors.iter().filter_map(|error| error["message"].as_str()).collect()
    }
}
