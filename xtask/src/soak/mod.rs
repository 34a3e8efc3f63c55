//! Keeps a server loaded under rvtrace for a long time, and compares it with one that runs alone.

mod load;
mod server;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::server::{Server, Turn};
use crate::bench::statistics::Estimate;
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::{bench, build};

/// The servers take turns, so that a slow spell hits both. The watched one then gets the rest of a second.
const TURN: Duration = Duration::from_millis(200);
const REST: Duration = Duration::from_millis(800);
const ROWS: u64 = 10;
/// In percent.
const LOSS: Target = Target::at_most(3.0);
const MIB: f64 = (1 << 20) as f64;

#[derive(clap::Args)]
pub struct Options {
    /// For how long the watched server is loaded. The whole run takes a fifth more.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    minutes: u64,
    /// Measure this binary instead of building one
    #[arg(long, value_name = "PATH")]
    rvtrace: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    let (scratch, port) = (tempfile::tempdir()?, server::free_port()?);
    let [report, graph, log, own_log] = ["report", "graph", "log", "own_log"].map(|name| scratch.path().join(name));
    let mut rvtrace = Command::new(options.rvtrace.map_or_else(build::rvtrace, Ok)?);
    rvtrace.args(["--keep-pid", "--format=json", "--metrics", &port.to_string()]);
    rvtrace.arg("--output").arg(&report).arg("--save-graph").arg(graph).arg("--");
    let mut watched = Server::start(rvtrace, &log)?;
    let mut native = Server::start(Command::new("env"), &own_log)?;

    let mut table = Table::new([
        "Minute",
        "Native, requests a second",
        "Throughput lost, %",
        "Server's CPU a request, % more",
        "rvtrace, MiB",
        "Its CPU, %",
        "Added to the server, MiB",
    ]);
    let (rounds, mut all, mut cpu_before) = (options.minutes * 60 / ROWS, Vec::new(), 0.0);
    for row in 1..=ROWS {
        let (mut pairs, mut metrics) = (Vec::new(), HashMap::new());
        for _ in 0..rounds {
            pairs.push([native.turn(TURN)?, watched.turn(TURN)?]);
            watched.turn(REST)?;
            metrics = scrape(port)?;
        }
        let (minute, cpu) = ((row * rounds) as f64 / 60.0, metrics["rvtrace_cpu_seconds_total"]);
        eprintln!("minute {minute} of {}", options.minutes);
        table.row([
            &minute,
            &format!("{:.0}", Estimate::of(pairs.iter().map(|[native, _]| rate(native))).median),
            &Estimate::of(pairs.iter().map(loss)),
            &Estimate::of(pairs.iter().map(|[native, watched]| 100.0 * (cost(watched) / cost(native) - 1.0))),
            &format!("{:.1}", metrics["rvtrace_resident_memory_bytes"] / MIB),
            &format!("{:.1}", 100.0 * (cpu - cpu_before) / rounds as f64),
            &format!("{:.1}", (resident(&watched)? - resident(&native)?) / MIB),
        ]);
        cpu_before = cpu;
        all.extend(pairs);
    }
    native.stop()?;
    watched.stop()?;

    let (locks, lost) = (server::soon(|| clean_acquisitions(&report))?, Estimate::of(all.iter().map(loss)));
    let total = |server: usize| all.iter().map(|pair| rate(&pair[server])).sum::<f64>();
    println!("{}\n\n{table}", bench::machine()?);
    println!(
        "rvtrace saw {locks} lock acquisitions, lost none and found no error. It took {lost}% off the throughput, as the \
         median ± median deviation of {} rounds, and {:.1}% off their sum. At most {} is required: {}.",
        all.len(),
        100.0 * (1.0 - total(1) / total(0)),
        LOSS.required,
        LOSS.verdict(lost),
    );
    Ok(())
}

fn rate(turn: &Turn) -> f64 {
    turn.requests as f64 / turn.seconds
}

fn cost(turn: &Turn) -> f64 {
    turn.cpu / turn.requests as f64
}

fn loss([native, watched]: &[Turn; 2]) -> f64 {
    100.0 * (1.0 - rate(watched) / rate(native))
}

fn resident(server: &Server) -> Result<f64> {
    Ok((server.process.statm()?.resident * procfs::page_size()) as f64)
}

fn scrape(port: u16) -> Result<HashMap<String, f64>> {
    let mut curl = Command::new("curl");
    let text = build::succeed(curl.args(["-fsS", "--noproxy", "*", &format!("http://127.0.0.1:{port}/metrics")]))?;
    let series = |line: &str| line.rsplit_once(' ').and_then(|(name, value)| Some((name.into(), value.parse().ok()?)));
    Ok(String::from_utf8(text)?.lines().filter_map(series).collect())
}

fn clean_acquisitions(report: &Path) -> Result<u64> {
    let summary: Value = serde_json::from_str(fs::read_to_string(report)?.lines().last().unwrap_or_default())?;
    let is_clean = ["lost", "errors", "caveats"].iter().all(|count| summary[count] == 0);
    ensure!(is_clean, "the report does not end with a clean summary: {summary}");
    summary["events"].as_u64().filter(|&events| events > 0).context("rvtrace saw no lock")
}
