//! How time and memory grow with the number of slices, and with the length of the trace.

use anyhow::Result;

use super::check::{self, Cost};
use super::generate::{Format, Trace, Workload};
use super::speed::wall;
use super::{EVENTS, LIVE, ROUNDS};
use crate::bench::Bench;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;

const WORKLOADS: [(&str, &str, Workload); 2] = [
    ("Resource lifecycle", "lifecycle_machine", Workload::Lifecycle),
    ("Map and iterator", "iterator_machine", Workload::Iterator),
];
const MANY: u64 = 1_000_000;
const SLOWDOWN: Target = Target::at_most(3.0);
const BYTES_A_SLICE: Target = Target::at_most(100.0);
const LONGER: Target = Target::at_most(12.0);
/// The same memory, but for the allocator's whims.
const MORE_MEMORY: Target = Target::at_most(1.1);
const MIB: f64 = (1 << 20) as f64;

pub fn slices(bench: &Bench) -> Result<()> {
    let many = bench.size(MANY) as usize;
    let mut table = Table::new(["Trace", "Few", "Many", "Slowdown", "Verdict", "Bytes a slice", "Verdict"]);
    for (title, spec, workload) in WORKLOADS {
        let generate = |live| workload.generate(bench, Format::Csv, bench.size(EVENTS), live);
        let ([few, lots], memory) = compare(bench, spec, &[generate(LIVE)?, generate(many)?])?;
        let slowdown = Estimate::of_pairs(&lots, &few, |lots, few| lots.wall / few.wall);
        let bytes = Estimate::of_pairs(&memory[1], &memory[0], |lots, few| (lots - few) / (many - LIVE) as f64);
        let [in_time, in_memory] = [SLOWDOWN.verdict(slowdown), BYTES_A_SLICE.verdict(bytes)];
        table.row([&title, &wall(&few), &wall(&lots), &format!("{slowdown:.2}"), &in_time, &bytes, &in_memory]);
    }
    print!(
        "Nanoseconds an event with {LIVE} live slices and with {many}, which may take {} times as long.\n\
         A slice, with its values, may add {} bytes to the peak resident set.\n\n{table}",
        SLOWDOWN.required, BYTES_A_SLICE.required
    );
    Ok(())
}

pub fn length(bench: &Bench) -> Result<()> {
    let events = bench.size(EVENTS);
    let mut table = Table::new(["Trace", "Times as long", "Verdict", "MiB, short", "MiB, long", "Verdict"]);
    for (title, spec, workload) in WORKLOADS {
        let generate = |events| workload.generate(bench, Format::Csv, events, LIVE);
        let ([short, long], memory) = compare(bench, spec, &[generate(events / 10)?, generate(events)?])?;
        let longer = Estimate::of_pairs(&long, &short, |long, short| 10.0 * long.wall / short.wall);
        let more = Estimate::of_pairs(&memory[1], &memory[0], |long, short| long / short);
        let [small, large] = memory.map(|peaks| Estimate::of(peaks.iter().map(|bytes| bytes / MIB)));
        table.row([&title, &longer, &LONGER.verdict(longer), &small, &large, &MORE_MEMORY.verdict(more)]);
    }
    print!(
        "{events} events against a tenth of that, with {LIVE} live slices. It may take {} times as long,\n\
         and {} times the peak resident set.\n\n{table}",
        LONGER.required, MORE_MEMORY.required
    );
    Ok(())
}

/// The times and the peaks of memory, for each of two traces.
type Comparison = ([Vec<Cost>; 2], [Vec<f64>; 2]);

fn compare(bench: &Bench, spec: &str, traces: &[Trace; 2]) -> Result<Comparison> {
    let times = interleave(bench.rounds(ROUNDS), traces, |trace| check::time(bench, spec, trace))?;
    Ok((times, interleave(3, traces, |trace| check::memory(bench, spec, trace))?))
}
