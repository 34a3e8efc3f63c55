//! The eBPF back end, beside bpftrace on the same probes. The program and its own specs are in `xtask/ebpf/`.
//!
//! bpftrace's uprobes fire in every process that has their file, so each goes on a file of the scratch folder. Its `BEGIN`
//! and `END` are uprobes on bpftrace itself, and no script here has them.

mod attached;
mod bpftrace;
mod cost;
mod probes;
mod rate;
mod server;
mod startup;

use std::io::BufRead;
use std::process::Command;

use anyhow::Result;
use procfs::process::Process;
use serde_json::Value;

use super::Group;
use crate::bench::{Bench, report};
use crate::build;

pub const GROUP: Group = Group {
    name: "ebpf",
    title: "The eBPF back end",
    benchmarks: || {
        let names = probes::ALL.iter().map(|probes| probes.name).chain([rate::NAME]);
        Ok(names.chain(startup::ALL.iter().map(|start| start.name)).map(str::to_owned).collect())
    },
    run,
};

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    if let Some(reason) = obstacle(bench)? {
        println!("Skipped: {reason}.");
        return Ok(());
    }
    let is_chosen = |name: &str| names.iter().any(|chosen| chosen == name);
    let probes: Vec<_> = probes::ALL.iter().filter(|probes| is_chosen(probes.name)).collect();
    let starts: Vec<_> = startup::ALL.iter().filter(|start| is_chosen(start.name)).collect();
    print!("Against {}", bpftrace::version()?);
    if !probes.is_empty() {
        cost::run(bench, &probes)?;
    }
    if is_chosen(rate::NAME) {
        rate::run(bench)?;
    }
    if !starts.is_empty() {
        startup::run(bench, &starts)?;
    }
    Ok(())
}

fn obstacle(bench: &Bench) -> Result<Option<&'static str>> {
    let abilities = build::succeed(Command::new(&bench.rvtrace).args(["doctor", "--format=json"]))?;
    let mut abilities = abilities.lines().map_while(Result::ok).flat_map(|line| serde_json::from_str::<Value>(&line));
    Ok(if !abilities.any(|ability| ability["name"] == "uprobes" && ability["allowed"] == true) {
        Some("this user may not use eBPF with uprobes; `rvtrace doctor` says why")
    } else if bpftrace::version().is_err() {
        Some("bpftrace is missing; scripts/install-packages installs it")
    } else if Process::myself()?.uid()? != 0 {
        Some("bpftrace runs only as root")
    } else {
        None
    })
}

#[derive(Clone, Copy, Debug)]
enum Tool {
    Rvtrace,
    Bpftrace,
}

impl Tool {
    const BOTH: [Self; 2] = [Self::Rvtrace, Self::Bpftrace];
}

/// The command to which `--pid` or a program is added. Paths of specs are from `xtask/`.
fn rvtrace(bench: &Bench, spec: &str) -> Command {
    let mut command = Command::new(&bench.rvtrace);
    command.current_dir(build::root().join("xtask")).args(report::options(bench));
    command.args(["--backend", "ebpf", "--spec", spec]);
    command
}
