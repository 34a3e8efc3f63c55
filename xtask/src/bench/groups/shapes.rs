//! The time and CPU that each detector adds to a lock operation.

use anyhow::{Context, Result};

use super::Group;
use crate::bench::detector::{Detector, Finding, Subject};
use crate::bench::shape::{self, Shape};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};

pub const GROUP: Group = Group {
    name: "shapes",
    title: "Lock operations",
    benchmarks: || Ok(shape::TIMED.map(|shape| shape.name.to_owned()).into()),
    run,
};

const ROUNDS: usize = 5;

/// Reads one cost of an operation from a sample.
type Cost = fn(&Sample) -> f64;

/// The targets are shares of what ThreadSanitizer adds.
const COSTS: [(&str, Cost, Target); 2] = [
    ("time", |sample| sample.wall_ns, Target { required: 0.25, aim: 0.1 }),
    ("CPU", |sample| sample.cpu_ns, Target { required: 0.5, aim: 0.2 }),
];

struct Sample {
    wall_ns: f64,
    cpu_ns: f64,
    finding: Finding,
}

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let rounds = bench.rounds(ROUNDS);
    let mut costs = Table::new(["Shape", "Cost", "Native", "rvtrace adds", "ThreadSanitizer adds", "Helgrind adds"]);
    let mut ratios = Table::new(["Shape", "Cost", "rvtrace / ThreadSanitizer", "Required", "Aim", "Verdict"]);
    for shape in shape::TIMED.iter().filter(|shape| names.iter().any(|name| name == shape.name)) {
        eprintln!("measuring {}", shape.name);
        let subjects = Subject::build(bench, shape.name, Detector::ALL)?;
        let [native, rvtrace, sanitizer, helgrind] =
            interleave(rounds, &subjects, |subject| sample(bench, shape, subject)).context(shape.name)?;

        for (name, cost, target) in COSTS {
            let added = |samples: &[Sample]| Estimate::of_pairs(samples, &native, |own, base| cost(own) - cost(base));
            let cell = |samples: &[Sample]| worst_finding(samples).qualify(added(samples));
            let alone = Estimate::of(native.iter().map(cost));
            costs.row([&shape.name, &name, &alone, &cell(&rvtrace), &cell(&sanitizer), &cell(&helgrind)]);

            let yardstick = added(&sanitizer).median;
            let (ratio, verdict) = if yardstick <= 0.0 || matches!(worst_finding(&sanitizer), Finding::Aborted(_)) {
                ("none".to_owned(), "nothing to compare with".to_owned())
            } else {
                let ratio = Estimate::of_pairs(&rvtrace, &native, |own, base| (cost(own) - cost(base)) / yardstick);
                (format!("{ratio:.2}"), target.verdict(ratio))
            };
            ratios.row([&shape.name, &name, &ratio, &target.required, &target.aim, &verdict]);
        }
    }
    print!(
        "Nanoseconds for one lock or unlock: median ± median deviation of {rounds} rounds. CPU is that of all processes.\n\
         A run with no operations is subtracted, which leaves out start-up and the report.\n\
         Every run found the planted inversion, unless its cell says otherwise.\n\
         Helgrind runs far fewer operations, so in many_locks it meets only some of the locks.\n\n{costs}\n{ratios}"
    );
    Ok(())
}

fn sample(bench: &Bench, shape: &Shape, subject: &Subject) -> Result<Sample> {
    let is_helgrind = subject.detector == Detector::Helgrind;
    let operations = bench.size(if is_helgrind { shape.helgrind_operations } else { shape.operations });
    let run = |operations| -> Result<_> {
        let run = measure::time(&mut shape.command(bench, subject, operations))?;
        Ok((subject.finding(bench, &run)?, run))
    };
    let ((idle_finding, idle), (finding, loaded)) = (run(0)?, run(operations)?);
    let per_operation = |seconds: f64| seconds * 1e9 / operations as f64;
    Ok(Sample {
        wall_ns: per_operation(loaded.wall - idle.wall),
        cpu_ns: per_operation(loaded.cpu - idle.cpu),
        finding: finding.max(idle_finding),
    })
}

fn worst_finding(samples: &[Sample]) -> &Finding {
    Finding::worst(samples.iter().map(|sample| &sample.finding))
}
