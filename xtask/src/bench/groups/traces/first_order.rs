//! The six properties on which first-order monitors are commonly compared.

use anyhow::{Context, Result};

use super::generate::{Format, Shape, Workload};
use super::speed::awk;
use super::{ROUNDS, check};
use crate::bench::Bench;
use crate::bench::groups::Group;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;

pub const GROUP: Group = Group {
    name: "first_order",
    title: "First-order properties",
    benchmarks: || Ok(PROPERTIES.map(|(name, ..)| name.to_owned()).into()),
    run,
};

/// Each with the megabytes that DejaVu needs for it.
const PROPERTIES: [(&str, Shape, f64); 6] = [
    ("file", Shape::File, 1800.0),
    ("access", Shape::Access, 2100.0),
    ("locking", Shape::Locking, 500.0),
    ("deadlock", Shape::Deadlock, 300.0),
    ("datarace", Shape::Datarace, 500.0),
    ("fifo", Shape::Fifo, 3300.0),
];
const EVENTS: u64 = 1_000_000;
/// It relates each item to all before it, so it gets fewer events, and the time of the others.
const FIFO_EVENTS: u64 = 5000;
const AGAINST_AWK: Target = Target { required: 5.0, aim: 2.0 };
const AGAINST_DEJAVU: Target = Target::at_most(0.2);
const LONGER: Target = Target::at_most(15.0);

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let mut table = Table::new([
        "Property",
        "Events",
        "Milliseconds",
        "Against awk",
        "Verdict",
        "Peak MB",
        "Verdict",
        "Against a tenth of the trace",
        "Verdict",
    ]);
    for &(name, shape, peer) in PROPERTIES.iter().filter(|(name, ..)| names.iter().any(|chosen| chosen == name)) {
        eprintln!("measuring {name}");
        measure(bench, (name, shape, peer), &mut table).context(name)?;
    }
    print!(
        "Each trace ends with its only violation, which must be found. Times are of whole runs, and are the median ±\n\
         median deviation of {} rounds. A check may take {} times as long as `mawk -F, '{{ n[$1]++ }}'` takes on {} events\n\
         of its shape, and the aim is {}. It may take {} of DejaVu's memory, and {} times as long as on a tenth of the trace.\n\n\
         {table}",
        bench.rounds(ROUNDS),
        AGAINST_AWK.required,
        bench.size(EVENTS),
        AGAINST_AWK.aim,
        AGAINST_DEJAVU.required,
        LONGER.required
    );
    Ok(())
}

fn measure(bench: &Bench, (name, shape, peer): (&str, Shape, f64), table: &mut Table<9>) -> Result<()> {
    let generate = |events| Workload::FirstOrder(shape).generate(bench, Format::Csv, events, 0);
    let (spec, events) = (format!("{name}.qtl"), bench.size(if shape == Shape::Fifo { FIFO_EVENTS } else { EVENTS }));
    let (baseline, long, short) = (generate(bench.size(EVENTS))?, generate(events)?, generate((events / 10).max(4))?);
    let runs = [(false, &baseline), (true, &long), (true, &short)];
    let [theirs, ours, tenth] = interleave(bench.rounds(ROUNDS), &runs, |&(is_ours, trace)| {
        let cost = if is_ours { check::time(bench, &spec, trace) } else { awk(trace) }?;
        Ok(cost.wall * trace.events as f64 / 1e6)
    })?;
    let [peaks] = interleave(3, &[&long], |trace| Ok(check::memory(bench, &spec, trace)? / 1e6))?;
    let [ratio, longer] = [&theirs, &tenth].map(|other| Estimate::of_pairs(&ours, other, |ours, other| ours / other));
    table.row([
        &name,
        &long.events,
        &Estimate::of(ours.iter().copied()),
        &format!("{ratio:.2}"),
        &AGAINST_AWK.verdict(ratio),
        &Estimate::of(peaks.iter().copied()),
        &AGAINST_DEJAVU.verdict(Estimate::of(peaks.iter().map(|peak| peak / peer))),
        &longer,
        &if shape == Shape::Fifo { "exempt".into() } else { LONGER.verdict(longer) },
    ]);
    Ok(())
}
