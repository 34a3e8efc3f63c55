//! What a second core does for a check.

use anyhow::Result;

use super::generate::{Format, Workload};
use super::speed::wall;
use super::{EVENTS, LIVE, ROUNDS, check};
use crate::bench::Bench;
use crate::bench::groups::Group;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;

pub const GROUP: Group = Group {
    name: "cores",
    title: "A second core",
    benchmarks: || Ok(SPECS.map(|(spec, _)| spec.to_owned()).into()),
    run,
};

/// The first is light, and so is judged on one thread.
const SPECS: [(&str, Workload); 4] = [
    ("lifecycle_machine", Workload::Lifecycle),
    ("aggregate_whole", Workload::Writes),
    ("aggregate_long", Workload::Writes),
    ("grammar_ambiguous", Workload::Locks),
];
const SPEED_UP: f64 = 1.6;

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let mut table = Table::new(["Spec", "One core", "Two, with `--jobs 1`", "Two", "Speed-up", "Verdict"]);
    let events = bench.size(EVENTS / 2);
    for (spec, workload) in SPECS.iter().filter(|(spec, _)| names.iter().any(|name| name == spec)) {
        let trace = workload.generate(bench, Format::Csv, events, LIVE)?;
        let ways = [("0", &[][..]), ("0,1", &["--jobs", "1"]), ("0,1", &[])];
        let [one, piped, two] = interleave(bench.rounds(ROUNDS), &ways, |(cores, options)| {
            check::time_on(cores, bench, (spec, options), &trace)
        })?;
        let speed_up = Estimate::of_pairs(&one, &two, |one, two| one.wall / two.wall);
        let share = Estimate::of_pairs(&two, &one, |two, one| two.wall / one.wall);
        let verdict = Target::at_most(1.0 / SPEED_UP).verdict(share);
        table.row([spec, &wall(&one), &wall(&piped), &wall(&two), &format!("{speed_up:.2}"), &verdict]);
    }
    print!(
        "Nanoseconds an event, on {events} events under `taskset`. A speed-up of {SPEED_UP} is required.\n\n{table}"
    );
    Ok(())
}
