//! The time of a check, against that of reading its file.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::check::{self, Cost};
use super::generate::{Format, Trace, Workload};
use super::{EVENTS, LIVE, ROUNDS};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};
use crate::build;

const FORMS: [&str; 3] = ["machine", "pattern", "formula"];
const AGAINST_AWK: Target = Target { required: 1.0, aim: 0.5 };
const BETWEEN_FORMS: Target = Target::at_most(1.5);

pub fn against_awk(bench: &Bench) -> Result<()> {
    let mut times = Table::new(["Trace", "Form", "rvtrace", "Its CPU", "awk", "Time, against awk", "Verdict"]);
    let mut spreads = Table::new(["Trace", "Slowest form, against the fastest", "Verdict"]);
    for (title, property, workload) in [
        ("Resource lifecycle", "lifecycle", Workload::Lifecycle),
        ("Map and iterator", "iterator", Workload::Iterator),
        ("Map and iterator, no address reused", "iterator", Workload::FreshIterator),
    ] {
        let trace = workload.generate(bench, Format::Csv, bench.size(EVENTS), LIVE)?;
        let [machine, pattern, formula] = FORMS.map(Some);
        let [awk, forms @ ..] =
            interleave(bench.rounds(ROUNDS), &[None, machine, pattern, formula], |form| match form {
                Some(form) => check::time(bench, &format!("{property}_{form}"), &trace),
                None => awk(&trace),
            })?;
        for (form, costs) in FORMS.iter().zip(&forms) {
            let ratio = Estimate::of_pairs(costs, &awk, |ours, theirs| ours.wall / theirs.wall);
            let verdict = AGAINST_AWK.verdict(ratio);
            times.row([&title, form, &wall(costs), &cpu(costs), &wall(&awk), &format!("{ratio:.2}"), &verdict]);
        }
        let mut forms = forms;
        forms.sort_by(|first, second| wall(first).median.total_cmp(&wall(second).median));
        let spread = Estimate::of_pairs(&forms[2], &forms[0], |slowest, fastest| slowest.wall / fastest.wall);
        spreads.row([&title, &format!("{spread:.2}"), &BETWEEN_FORMS.verdict(spread)]);
    }
    print!(
        "Nanoseconds an event, on CSV files of {} events, against `mawk -F, '{{ n[$1]++ }}'`.\n\
         At most {} of its time is required and the aim is {}. The forms must be within {} of each other.\n\n\
         {times}\n{spreads}",
        bench.size(EVENTS),
        AGAINST_AWK.required,
        AGAINST_AWK.aim,
        BETWEEN_FORMS.required
    );
    Ok(())
}

pub fn formats(bench: &Bench) -> Result<()> {
    let generate = |format| Workload::Lifecycle.generate(bench, format, bench.size(EVENTS), LIVE);
    let csv = generate(Format::Csv)?;
    let traces = [
        ("CSV", &csv),
        ("CSV, gzip", &compressed(bench, "gzip", &csv)?),
        ("CSV, zstd", &compressed(bench, "zstd", &csv)?),
        ("JSON Lines", &generate(Format::JsonLines)?),
    ];
    let costs = interleave(bench.rounds(ROUNDS), &traces, |(_, trace)| check::time(bench, "lifecycle_machine", trace))?;
    let mut table = Table::new(["Format", "Bytes an event", "rvtrace", "Its CPU"]);
    for ((format, trace), costs) in traces.iter().zip(&costs) {
        let bytes = trace.file.as_file().metadata()?.len() as f64 / trace.events as f64;
        table.row([format, &format!("{bytes:.1}"), &wall(costs), &cpu(costs)]);
    }
    print!("Nanoseconds an event, for the resource lifecycle as a machine.\n\n{table}");
    Ok(())
}

pub fn wall(costs: &[Cost]) -> Estimate {
    Estimate::of(costs.iter().map(|cost| cost.wall))
}

fn cpu(costs: &[Cost]) -> Estimate {
    Estimate::of(costs.iter().map(|cost| cost.cpu))
}

pub fn awk(trace: &Trace) -> Result<Cost> {
    let run = measure::time(Command::new("mawk").args(["-F,", "{ n[$1]++ }"]).arg(trace.file.path()))?;
    ensure!(run.status.success(), "mawk failed ({}):\n{}", run.status, run.stderr);
    Ok(Cost::of(&run, trace))
}

fn compressed(bench: &Bench, program: &str, trace: &Trace) -> Result<Trace> {
    let file = NamedTempFile::new_in(&bench.scratch)?;
    let mut command = Command::new(program);
    command.stdin(trace.file.reopen()?).stdout(file.reopen()?);
    ensure!(command.status().with_context(|| build::cannot_start(&command))?.success(), "{program} failed");
    Ok(Trace { file, events: trace.events })
}
