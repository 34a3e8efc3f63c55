//! The time of rules and of intervals, against that of reading their file and that of a tenth of it.

use anyhow::Result;

use super::generate::{Format, Workload};
use super::speed::{awk, wall};
use super::{LIVE, ROUNDS, check};
use crate::bench::Bench;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;

const EVENTS: u64 = 1_000_000;
const AGAINST_AWK: Target = Target::at_most(10.0);
const LONGER: Target = Target::at_most(15.0);

/// A title, a spec, a trace, and how many values are live in it at once, given its length.
type Case = (&'static str, &'static str, Workload, fn(u64) -> usize);

pub fn rules(bench: &Bench) -> Result<()> {
    measure(
        bench,
        &[
            ("Resource lifecycle, 1,000 facts", "lifecycle_rules", Workload::Lifecycle, |_| LIVE),
            ("The same, a fact for every five events", "lifecycle_rules", Workload::Lifecycle, |events| {
                events as usize / 5
            }),
            ("Derived events, for a pattern", "lifecycle_derived", Workload::Lifecycle, |_| LIVE),
        ],
    )
}

pub fn intervals(bench: &Bench) -> Result<()> {
    measure(
        bench,
        &[
            ("Double boots, no key", "boots_plain", Workload::Boots, |_| 1),
            ("Double boots of 1,000 units", "boots_keyed", Workload::Boots, |_| LIVE),
        ],
    )
}

fn measure(bench: &Bench, cases: &[Case]) -> Result<()> {
    let events = bench.size(EVENTS);
    let mut table =
        Table::new(["Trace", "rvtrace", "awk", "Time, against awk", "Verdict", "Against a tenth", "Verdict"]);
    for &(title, spec, workload, live) in cases {
        let generate = |events| workload.generate(bench, Format::Csv, events, live(events));
        let (short, long) = (generate(events / 10)?, generate(events)?);
        let [awk, short, long] =
            interleave(bench.rounds(ROUNDS), &[None, Some(&short), Some(&long)], |trace| match trace {
                Some(trace) => check::time(bench, spec, trace),
                None => awk(&long),
            })?;
        let ratio = Estimate::of_pairs(&long, &awk, |ours, theirs| ours.wall / theirs.wall);
        let longer = Estimate::of_pairs(&long, &short, |long, short| 10.0 * long.wall / short.wall);
        let [is_fast, is_linear] = [AGAINST_AWK.verdict(ratio), LONGER.verdict(longer)];
        table.row([&title, &wall(&long), &wall(&awk), &format!("{ratio:.2}"), &is_fast, &longer, &is_linear]);
    }
    print!(
        "Nanoseconds an event, on {events} events. That may take {} times as long as awk, and {} times as long as a\n\
         tenth of the events.\n\n{table}",
        AGAINST_AWK.required, LONGER.required
    );
    Ok(())
}
