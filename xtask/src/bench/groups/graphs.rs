//! Large lock graphs in running programs: the time to judge them, and the memory that dead locks leave behind.

use anyhow::{Result, ensure};

use super::Group;
use crate::bench::detector::{Detector, Subject};
use crate::bench::report::Report;
use crate::bench::shape::SHORT_LIVED;
use crate::bench::statistics::Estimate;
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};

pub const GROUP: Group = Group {
    name: "graphs",
    title: "Large graphs",
    benchmarks: || Ok(["dense", "ring", "pile", SHORT_LIVED.name].map(String::from).into()),
    run,
};

const LOCKS: &str = "1000";
const ROUNDS: usize = 7;
const SECONDS: Target = Target { required: 1.0, aim: 0.5 };
const GROWTH: Target = Target { required: 1.25, aim: 1.1 };

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let mut table = Table::new(["Shape", "Measure", "Figure", "Verdict"]);
    for name in names {
        eprintln!("measuring {name}");
        let [subject] = Subject::build(bench, name, [Detector::Rvtrace])?;
        let (measure, sample, target): (_, fn(&Bench, &Subject) -> _, _) = match name == SHORT_LIVED.name {
            true => ("Peak memory with ten times the locks, as a ratio", growth, GROWTH),
            false => ("Seconds from launch to exit", seconds, SECONDS),
        };
        let samples: Result<Vec<_>> = (0..bench.rounds(ROUNDS)).map(|_| sample(bench, &subject)).collect();
        let figure = Estimate::of(samples?);
        table.row([name, &measure, &figure, &target.verdict(figure)]);
    }
    print!(
        "The dense graph and the ring have {LOCKS} locks, and the pile five times as many. Each has a cycle.\n\n{table}"
    );
    Ok(())
}

fn seconds(bench: &Bench, subject: &Subject) -> Result<f64> {
    let run = measure::time(subject.command(bench).args(["1", LOCKS]))?;
    let report = Report::take(bench, &run)?;
    ensure!(report.errors.len() == 2, "rvtrace must find the cycle and the planted one, not {:?}", report.messages());
    Ok(run.wall)
}

fn growth(bench: &Bench, subject: &Subject) -> Result<f64> {
    let peak = |times: u64| {
        let operations = times * bench.size(SHORT_LIVED.operations);
        let (run, bytes) = measure::peak_memory(&mut SHORT_LIVED.command(bench, subject, operations))?;
        subject.finding(bench, &run).map(|_| bytes as f64)
    };
    Ok(peak(10)? / peak(1)?)
}
