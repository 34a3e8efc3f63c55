//! The time of an aggregate, against that of reading its file, for windows of very different lengths.

use anyhow::Result;

use super::generate::{Format, Workload};
use super::speed::{awk, wall};
use super::{EVENTS, LIVE, ROUNDS, check};
use crate::bench::Bench;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;

const FORMS: [(&str, &str); 3] = [
    ("A count and a sum, of the whole slice", "aggregate_whole"),
    ("A maximum and a mean, of about 10 events", "aggregate_short"),
    ("The same, of about 1,000", "aggregate_long"),
];

pub fn run(bench: &Bench) -> Result<()> {
    let trace = Workload::Writes.generate(bench, Format::Csv, bench.size(EVENTS), LIVE)?;
    let [whole, short, long] = FORMS.map(|(_, spec)| Some(spec));
    let [awk, forms @ ..] = interleave(bench.rounds(ROUNDS), &[None, whole, short, long], |spec| match spec {
        Some(spec) => check::time(bench, spec, &trace),
        None => awk(&trace),
    })?;
    let mut table = Table::new(["Aggregates", "rvtrace", "awk", "Time, against awk"]);
    for ((title, _), costs) in FORMS.iter().zip(&forms) {
        let ratio = Estimate::of_pairs(costs, &awk, |ours, theirs| ours.wall / theirs.wall);
        table.row([title, &wall(costs), &wall(&awk), &format!("{ratio:.2}")]);
    }
    print!("Nanoseconds an event, for bounds on the aggregates of {LIVE} slices.\n\n{table}");
    Ok(())
}
