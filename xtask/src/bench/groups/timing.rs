//! What it costs to time locks that are never slow.

use std::process::Command;

use anyhow::Result;

use super::Group;
use crate::bench::report::{self, Report};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::{Bench, measure};
use crate::build;

pub const GROUP: Group =
    Group { name: "timing", title: "Timed locks", benchmarks: || Ok(vec!["profile".to_owned()]), run };

const ROUNDS: usize = 5;
const OPERATIONS: u64 = 8_000_000;

fn run(bench: &Bench, _: &[String]) -> Result<()> {
    let (program, operations) = (bench.scratch.path().join("timed"), bench.size(OPERATIONS));
    build::c_program("xtask/shapes/one_lock.c", &[], &program)?;
    let seconds = |option: Option<&str>, operations: u64| -> Result<f64> {
        let mut command = Command::new(&bench.rvtrace);
        command.args(report::options(bench)).args(option).arg("--").arg(&program).args([&operations.to_string(), "1"]);
        let run = measure::time(&mut command)?;
        Report::take_planted(bench, &run).map(|_| run.wall)
    };
    let options = [None, Some("--profile-locks")];
    let costs = interleave(bench.rounds(ROUNDS), &options, |&option| {
        Ok((seconds(option, operations)? - seconds(option, 0)?) * 1e9 / operations as f64)
    })?;
    let mut table = Table::new(["Run", "Nanoseconds"]);
    for (option, costs) in options.into_iter().zip(costs) {
        table.row([&option.unwrap_or("Default"), &Estimate::of(costs)]);
    }
    print!("One lock or unlock of an uncontended mutex under rvtrace, with the C library's own work.\n\n{table}");
    Ok(())
}
