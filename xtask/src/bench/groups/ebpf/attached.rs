//! Attaches a tool to a running server, starts the load once an event has come through, and waits for both to end.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::server::{Load, Tally};
use super::{Tool, bpftrace, probes};
use crate::bench::Bench;
use crate::bench::measure::Run;
use crate::bench::report::{self, Report};
use crate::build;
use crate::demo::VIOLATION_STATUS;

const PATIENCE: Duration = Duration::from_secs(30);

/// Times are in seconds.
pub struct Attachment {
    /// From the start of the tool until its first event could be read.
    pub first_event: f64,
    /// From the start of the load until the tool had written everything and ended.
    pub delivery: f64,
    pub tally: Tally,
    /// Whether every event arrived.
    pub is_whole: bool,
}

pub fn run(bench: &Bench, tool: Tool, server: &Path, load: Load) -> Result<Attachment> {
    let mut process =
        Command::new(server).args(load.arguments()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut command, output) = command(bench, tool, server, process.id(), load)?;
    let stderr = NamedTempFile::new()?;
    command.stdin(Stdio::null()).stderr(File::create(&stderr)?).env_remove("LD_LIBRARY_PATH");

    let start = Instant::now();
    let mut tracer = command.spawn().with_context(|| build::cannot_start(&command))?;
    let heard = await_ping(&mut tracer, &output);
    let first_event = start.elapsed().as_secs_f64();
    if heard.is_err() {
        tracer.kill()?;
    }
    drop(process.stdin.take());
    let (stdout, status) = (String::from_utf8(process.wait_with_output()?.stdout)?, tracer.wait()?);
    let wall = start.elapsed().as_secs_f64();

    let run = Run { status, stdout, stderr: fs::read_to_string(stderr)?, wall, cpu: f64::NAN };
    heard.with_context(|| format!("{tool:?} showed no event:\n{}", run.stderr))?;
    let tally = Tally::parse(&run.stdout)?;
    let is_whole = match tool {
        Tool::Rvtrace => is_report_whole(bench, &run, &output, &tally)?,
        Tool::Bpftrace => is_printout_whole(bench, &run, &tally)?,
    };
    Ok(Attachment { first_event, delivery: wall - first_event, tally, is_whole })
}

/// Also returns the file that the tool writes.
fn command(bench: &Bench, tool: Tool, server: &Path, pid: u32, load: Load) -> Result<(Command, PathBuf)> {
    match tool {
        Tool::Rvtrace => {
            let (mut command, [.., report]) = (super::rvtrace(bench, "ebpf/attached.rv"), report::options(bench));
            command.args(["--pid", &pid.to_string()]);
            Ok((command, report.into()))
        }
        Tool::Bpftrace => {
            let ping = bpftrace::probe("uprobe", server, "ping", &bpftrace::print("ping", "%ld", "arg0"));
            let mut command = bpftrace::command(&(ping + &probes::CALL.printing_script(server)));
            let output = bpftrace::output_file(bench);
            command.args(["-p", &pid.to_string()]);
            // Each suits what is measured: a file is written in blocks, and standard output by the line.
            if load.milliseconds > 0 {
                command.envs([bpftrace::LARGE_BUFFER]).arg("-o").arg(&output).stdout(Stdio::null());
            } else {
                command.args(["-B", "line"]).stdout(File::create(&output)?);
            }
            Ok((command, output))
        }
    }
}

fn await_ping(tracer: &mut Child, output: &Path) -> Result<()> {
    let start = Instant::now();
    while !fs::read_to_string(output).is_ok_and(|text| text.contains("ping")) {
        ensure!(tracer.try_wait()?.is_none(), "it has ended");
        ensure!(start.elapsed() < PATIENCE, "it has had {PATIENCE:?}");
        thread::sleep(Duration::from_micros(500));
    }
    Ok(())
}

fn is_report_whole(bench: &Bench, run: &Run, file: &Path, tally: &Tally) -> Result<bool> {
    ensure!(run.status.code() == Some(VIOLATION_STATUS), "rvtrace failed ({}):\n{}", run.status, run.stderr);
    let summary: Value = serde_json::from_str(fs::read_to_string(file)?.lines().last().unwrap_or_default())?;
    if summary["lost"].as_u64().is_some_and(|lost| lost > 0) {
        fs::remove_file(file)?;
        return Ok(false);
    }
    let report = Report::take(bench, run)?;
    let (pings, planted): (Vec<_>, Vec<_>) = report.errors.iter().partition(|error| error["property"] == "unheard");
    ensure!(planted.len() == 1, "rvtrace must report a ping and the planted violation: {:?}", report.messages());
    let first_ping = pings.first().and_then(|ping| ping["witness"][0]["args"]["number"].as_u64());
    let events = tally.calls + tally.pings - first_ping.context("rvtrace's report has no ping's number")?;
    ensure!(report.events == events, "rvtrace delivered {} of {events} events", report.events);
    Ok(true)
}

fn is_printout_whole(bench: &Bench, run: &Run, tally: &Tally) -> Result<bool> {
    ensure!(run.status.success(), "bpftrace failed ({}):\n{}", run.status, run.stderr);
    let output = bpftrace::take_output(bench)?;
    // The kernel tells of a loss only with the next event that fits, so the count decides.
    let seen = bpftrace::lines_of(&output, "session_");
    ensure!(seen <= tally.calls, "bpftrace delivered {seen} of {} events", tally.calls);
    Ok(seen == tally.calls)
}
