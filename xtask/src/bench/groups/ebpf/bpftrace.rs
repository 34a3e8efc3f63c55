//! Runs bpftrace, and reads what it printed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::bench::measure::Run;
use crate::bench::{Bench, measure};
use crate::build;

/// For each processor, as much as rvtrace's one ring. It takes time to set up, so start-up is measured without it.
pub const LARGE_BUFFER: (&str, &str) = ("BPFTRACE_PERF_RB_PAGES", "4096");

pub fn version() -> Result<String> {
    Ok(String::from_utf8(build::succeed(Command::new("bpftrace").arg("--version"))?)?)
}

/// A part of a script. `kind` is `uprobe` or `uretprobe`.
pub fn probe(kind: &str, file: &Path, function: &str, body: &str) -> String {
    format!("{kind}:{}:{function} {body}\n", file.display())
}

/// An action that prints one line: the function, the thread and some values.
pub fn print(function: &str, formats: &str, values: &str) -> String {
    format!(r#"{{ printf("{function} %d {formats}\n", tid, {values}); }}"#)
}

pub fn command(script: &str) -> Command {
    let mut command = Command::new("bpftrace");
    command.args(["-q", "-e", script]);
    command
}

pub fn output_file(bench: &Bench) -> PathBuf {
    bench.scratch.path().join("bpftrace.txt")
}

/// Runs a program under a [`command`], and also returns what the script printed.
pub fn launch(bench: &Bench, command: &mut Command, program: &Path, arguments: &[String]) -> Result<(Run, String)> {
    command.arg("-o").arg(output_file(bench)).arg("-c").arg(format!("{} {}", program.display(), arguments.join(" ")));
    let run = measure::time(command)?;
    ensure!(run.status.success(), "bpftrace failed ({}):\n{}", run.status, run.stderr);
    let output = take_output(bench)?;
    ensure!(!has_lost(&output), "bpftrace lost events");
    Ok((run, output))
}

pub fn take_output(bench: &Bench) -> Result<String> {
    let output = fs::read_to_string(output_file(bench))?;
    fs::remove_file(output_file(bench))?;
    Ok(output)
}

pub fn has_lost(output: &str) -> bool {
    lines_of(output, "Lost ") > 0
}

pub fn lines_of(output: &str, prefix: &str) -> u64 {
    output.lines().filter(|line| line.starts_with(prefix)).count() as u64
}
