//! The time that each detector adds to a program that ends at once.

use anyhow::{Result, ensure};

use super::Group;
use crate::bench::detector::{Detector, Finding, Subject};
use crate::bench::report::Report;
use crate::bench::shape::ONE_LOCK;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};

pub const GROUP: Group =
    Group { name: "startup", title: "Start-up", benchmarks: || Ok(vec![EMPTY.into(), ONE_REPORT.into()]), run };

const EMPTY: &str = "empty";
const ONE_REPORT: &str = "one_report";
const ROUNDS: usize = 11;
/// In milliseconds, for the empty program.
const ADDED: Target = Target { required: 30.0, aim: 5.0 };

/// Milliseconds, and whether they count.
type Sample = (f64, Finding);

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let rounds = bench.rounds(ROUNDS);
    let mut table =
        Table::new(["Program", "Native", "rvtrace adds", "ThreadSanitizer adds", "Helgrind adds", "Verdict"]);
    for name in names {
        eprintln!("measuring {name}");
        let is_empty = name == EMPTY;
        let subjects = Subject::build(bench, if is_empty { EMPTY } else { ONE_LOCK.name }, Detector::ALL)?;
        let sample = if is_empty { empty } else { one_report };
        let [native, rvtrace, sanitizer, helgrind] = interleave(rounds, &subjects, |subject| sample(bench, subject))?;

        let added = |samples: &[Sample]| Estimate::of_pairs(samples, &native, |own, base| own.0 - base.0);
        let cell = |samples: &[Sample]| Finding::worst(samples.iter().map(|sample| &sample.1)).qualify(added(samples));
        let alone = Estimate::of(native.iter().map(|sample| sample.0));
        let verdict = if is_empty { ADDED.verdict(added(&rvtrace)) } else { "no target".to_owned() };
        table.row([name, &alone, &cell(&rvtrace), &cell(&sanitizer), &cell(&helgrind), &verdict]);
    }
    print!(
        "Milliseconds from launch to exit: median ± median deviation of {rounds} rounds.\n\
         For {EMPTY}, {} is required and the aim is {}. {ONE_REPORT} also finds and prints one inversion.\n\n{table}",
        ADDED.required, ADDED.aim
    );
    Ok(())
}

fn empty(bench: &Bench, subject: &Subject) -> Result<Sample> {
    let run = measure::time(&mut subject.command(bench))?;
    if subject.detector == Detector::Rvtrace {
        Report::take(bench, &run)?;
        ensure!(run.status.success(), "rvtrace failed ({}):\n{}", run.status, run.stderr);
    }
    Ok((run.wall * 1e3, if run.status.success() { Finding::NotSought } else { Finding::aborted(&run) }))
}

fn one_report(bench: &Bench, subject: &Subject) -> Result<Sample> {
    let run = measure::time(&mut ONE_LOCK.command(bench, subject, 0))?;
    Ok((run.wall * 1e3, subject.finding(bench, &run)?))
}
