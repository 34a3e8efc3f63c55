//! Grammars: their time against that of reading the file, and how it grows.

use anyhow::Result;

use super::generate::{Format, Workload};
use super::speed::{awk, wall};
use super::{LIVE, ROUNDS, check};
use crate::bench::Bench;
use crate::bench::groups::Group;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;

pub const GROUP: Group =
    Group { name: "grammars", title: "Grammars", benchmarks: || Ok(FORMS.map(str::to_owned).into()), run };

const FORMS: [&str; 4] = ["nested", "ambiguous", "locals", "never"];
const EVENTS: u64 = 1_000_000;
const AGAINST_AWK: Target = Target::at_most(10.0);
const LONGER: Target = Target::at_most(15.0);

fn run(bench: &Bench, forms: &[String]) -> Result<()> {
    let events = bench.size(EVENTS);
    let mut table =
        Table::new(["Trace", "Grammar", "rvtrace", "awk", "Against awk", "Verdict", "Ten times the trace", "Verdict"]);
    for (title, workload, live) in [("Many tasks", Workload::Locks, LIVE), ("One deep task", Workload::DeepLocks, 1)] {
        let generate = |events| workload.generate(bench, Format::Csv, events, live);
        let (short, long) = (generate(events)?, generate(10 * events)?);
        for form in forms {
            let spec = format!("grammar_{form}");
            let [theirs, ours, longer] =
                interleave(bench.rounds(ROUNDS), &[None, Some(&short), Some(&long)], |trace| {
                    trace.map_or_else(|| awk(&short), |trace| check::time(bench, &spec, trace))
                })?;
            let ratio = Estimate::of_pairs(&ours, &theirs, |ours, theirs| ours.wall / theirs.wall);
            let growth = Estimate::of_pairs(&longer, &ours, |long, short| 10.0 * long.wall / short.wall);
            let [is_fast, is_linear] = [AGAINST_AWK.verdict(ratio), LONGER.verdict(growth)];
            table.row([
                &title,
                form,
                &wall(&ours),
                &wall(&theirs),
                &format!("{ratio:.2}"),
                &is_fast,
                &growth,
                &is_linear,
            ]);
        }
    }
    print!(
        "Nanoseconds an event, on CSV files of {events} events, against `mawk -F, '{{ n[$1]++ }}'`.\n\
         At most {} times its time is required, and ten times the trace may take {} times as long.\n\n{table}",
        AGAINST_AWK.required, LONGER.required
    );
    Ok(())
}
