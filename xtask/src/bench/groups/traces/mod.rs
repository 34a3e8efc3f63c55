//! The speed and memory of `rvtrace check`, on generated traces. The specs are in `xtask/properties/`.

mod aggregates;
mod check;
pub mod cores;
pub mod first_order;
mod generate;
pub mod grammars;
mod learning;
mod reelay;
mod rules;
mod scale;
mod speed;

use anyhow::{Context, Result};

use super::Group;
use crate::bench::Bench;

pub const GROUP: Group = Group {
    name: "traces",
    title: "Trace files",
    benchmarks: || Ok(BENCHMARKS.map(|(name, _)| name.to_owned()).into()),
    run,
};

/// Prints its own table.
type Benchmark = fn(&Bench) -> Result<()>;

const BENCHMARKS: [(&str, Benchmark); 9] = [
    ("awk", speed::against_awk),
    ("formats", speed::formats),
    ("slices", scale::slices),
    ("length", scale::length),
    ("rules", rules::rules),
    ("intervals", rules::intervals),
    ("aggregates", aggregates::run),
    ("learning", learning::run),
    ("reelay", reelay::run),
];

const ROUNDS: usize = 5;
const EVENTS: u64 = 10_000_000;
/// How many slices are live at once, unless that is what is measured.
const LIVE: usize = 1000;

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    println!("Each trace ends with its only violation, which must be found. Times are of whole runs, and are the");
    println!("median ± median deviation of {} rounds.", bench.rounds(ROUNDS));
    for (name, benchmark) in BENCHMARKS.iter().filter(|(name, _)| names.iter().any(|chosen| chosen == name)) {
        eprintln!("measuring {name}");
        println!();
        benchmark(bench).context(*name)?;
    }
    Ok(())
}
