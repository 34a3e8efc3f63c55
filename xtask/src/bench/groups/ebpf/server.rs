//! Builds `xtask/ebpf/server.c`, and reads what it prints.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::bench::Bench;
use crate::build;

/// How the probed functions begin, which decides what a uprobe costs the kernel.
#[derive(Clone, Copy)]
pub enum Functions {
    Leaves,
    WithPrologue,
}

impl Functions {
    pub fn name(self) -> &'static str {
        match self {
            Self::Leaves => "leaf",
            Self::WithPrologue => "prologue",
        }
    }

    pub fn build(self, bench: &Bench) -> Result<PathBuf> {
        let program = bench.scratch.path().join(format!("server_{}", self.name()));
        if !program.exists() {
            let flags: &[&str] = if matches!(self, Self::WithPrologue) { &["-DPROLOGUE"] } else { &[] };
            build::c_program("xtask/ebpf/server.c", flags, &program)?;
        }
        Ok(program)
    }
}

#[derive(Clone, Copy)]
pub struct Load {
    pub milliseconds: u64,
    pub threads: u64,
    /// Calls a second, if not as many as it can.
    pub pace: Option<u64>,
}

impl Load {
    /// Only the planted calls.
    pub const NONE: Self = Self { milliseconds: 0, threads: 1, pace: None };

    pub fn arguments(self) -> [String; 3] {
        [self.milliseconds, self.threads, self.pace.unwrap_or(0)].map(|number| number.to_string())
    }
}

/// What the server did, by its own count and clock.
pub struct Tally {
    pub pings: u64,
    pub calls: u64,
    pub sends: u64,
    pub nanoseconds: f64,
}

impl Tally {
    pub fn parse(output: &str) -> Result<Self> {
        let numbers: Vec<u64> = output.split_whitespace().flat_map(str::parse).collect();
        let [pings, calls, sends, nanoseconds] = numbers[..] else { bail!("the server did not finish: {output:?}") };
        Ok(Self { pings, calls, sends, nanoseconds: nanoseconds as f64 })
    }
}
