//! Benchmarks. Each file in `groups/` measures one kind of cost and prints it as Markdown.
//!
//! A missed target is shown. Only a wrong result fails the command, because timings depend on the machine.

mod detector;
mod groups;
mod measure;
mod report;
mod shape;
pub mod statistics;
pub mod table;
pub mod target;

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use procfs::{CpuInfo, Current};
use tempfile::TempDir;

use crate::build;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the benchmarks whose GROUP/NAME contains this, such as `shapes`, `nested` or `programs/zstd`
    filter: Option<String>,
    /// Smaller sizes and fewer rounds, for a rough figure
    #[arg(long)]
    quick: bool,
    /// Measure this binary instead of building one
    #[arg(long, value_name = "PATH")]
    rvtrace: Option<PathBuf>,
}

/// What every group works with.
struct Bench {
    rvtrace: PathBuf,
    /// Holds the programs, their inputs and the reports.
    scratch: TempDir,
    quick: bool,
}

impl Bench {
    /// How often to repeat a measurement that a full run repeats `full` times.
    fn rounds(&self, full: usize) -> usize {
        if self.quick { full.min(3) } else { full }
    }

    /// The size to use where a full run uses `full`.
    fn size(&self, full: u64) -> u64 {
        if self.quick { full.div_ceil(5) } else { full }
    }
}

pub fn run(options: Options) -> Result<()> {
    let filter = options.filter.unwrap_or_default();
    let (mut chosen, mut known) = (Vec::new(), Vec::new());
    for group in groups::ALL {
        let full_name = |name: &String| format!("{}/{name}", group.name);
        let mut names = (group.benchmarks)()?;
        known.extend(names.iter().map(full_name));
        names.retain(|name| full_name(name).contains(&filter));
        if !names.is_empty() {
            chosen.push((group, names));
        }
    }
    ensure!(!chosen.is_empty(), "no benchmark matches `{filter}`; there are:\n  {}", known.join("\n  "));

    let rvtrace = match options.rvtrace {
        Some(path) => path::absolute(path)?,
        None => build::rvtrace()?,
    };
    let bench = Bench { rvtrace, scratch: TempDir::new()?, quick: options.quick };
    println!("{}{}", machine()?, if bench.quick { " This is a quick run, so the figures are rough." } else { "" });
    for (group, names) in chosen {
        println!("\n## {}\n", group.title);
        (group.run)(&bench, &names).with_context(|| format!("the group `{}` failed", group.name))?;
    }
    Ok(())
}

pub fn machine() -> Result<String> {
    let cpu = CpuInfo::current()?;
    let kernel = nix::sys::utsname::uname()?;
    let model = cpu.model_name(0).unwrap_or("an unnamed processor");
    Ok(format!("Measured on {} cores of {model}, Linux {}.", cpu.num_cores(), kernel.release().display()))
}
