//! The memory that rvtrace and ThreadSanitizer add to each shape.

use anyhow::{Context, Result};

use super::Group;
use crate::bench::detector::{Detector, Finding, Subject};
use crate::bench::shape::{self, Shape};
use crate::bench::table::Table;
use crate::bench::{Bench, measure};

pub const GROUP: Group = Group {
    name: "memory",
    title: "Memory",
    benchmarks: || Ok(shapes().map(|shape| shape.name.to_owned()).collect()),
    run,
};

const ALLOWED_MIB: f64 = 64.0;
const ALLOWED_MIB_PER_THREAD: f64 = 0.25;

fn shapes() -> impl Iterator<Item = Shape> {
    shape::TIMED.into_iter().chain([shape::MANY_THREADS])
}

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let mut table =
        Table::new(["Shape", "Threads", "Native", "rvtrace adds", "ThreadSanitizer adds", "Required", "Verdict"]);
    for shape in shapes().filter(|shape| names.iter().any(|name| name == shape.name)) {
        eprintln!("measuring {}", shape.name);
        let detectors = [Detector::Native, Detector::Rvtrace, Detector::ThreadSanitizer];
        let [native, rvtrace, sanitizer] = Subject::build(bench, shape.name, detectors)?
            .map(|subject| peak(bench, &shape, &subject).context(shape.name));
        let ((native, _), (rvtrace, _), (sanitizer, finding)) = (native?, rvtrace?, sanitizer?);

        let allowed = ALLOWED_MIB + ALLOWED_MIB_PER_THREAD * shape.threads as f64;
        let verdict = if rvtrace - native <= allowed { "meets the requirement" } else { "**missed**" };
        let [alone, ours, theirs, allowed] =
            [native, rvtrace - native, sanitizer - native, allowed].map(|mib| format!("{mib:.1}"));
        table.row([&shape.name, &shape.threads, &alone, &ours, &finding.qualify(theirs), &allowed, &verdict]);
    }
    print!(
        "MiB at the peak: the proportional set sizes of all processes, which count a shared page once,\n\
         sampled every few milliseconds. The requirement is 64 MiB and 256 KiB a thread.\n\n{table}"
    );
    Ok(())
}

fn peak(bench: &Bench, shape: &Shape, subject: &Subject) -> Result<(f64, Finding)> {
    let (run, bytes) = measure::peak_memory(&mut shape.command(bench, subject, bench.size(shape.operations)))?;
    Ok((bytes as f64 / f64::from(1 << 20), subject.finding(bench, &run)?))
}
