//! The time that rvtrace adds to each of many short processes.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Group;
use crate::bench::report::{self, Report};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};
use crate::build;

pub const GROUP: Group = Group {
    name: "tree",
    title: "A tree of short processes",
    benchmarks: || Ok(CASES.iter().map(|case| case.name.into()).collect()),
    run,
};

const PROCESSES: u64 = 1000;
const ROUNDS: usize = 5;
/// In milliseconds, for each process.
const ADDED: Target = Target::at_most(5.0);

struct Case {
    name: &'static str,
    options: &'static [&'static str],
    watches_children: bool,
}

const CASES: [Case; 3] = [
    Case { name: "all", options: &[], watches_children: true },
    Case { name: "only_children", options: &["--only-exe", "child"], watches_children: true },
    Case { name: "only_parent", options: &["--only-exe", "parent"], watches_children: false },
];

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let (rounds, processes) = (bench.rounds(ROUNDS), bench.size(PROCESSES));
    let programs = ["parent", "child"].map(|name| bench.scratch.path().join(name));
    programs.iter().try_for_each(|program| build::c_program("xtask/shapes/tree.c", &[], program))?;
    let mut table = Table::new(["Watched", "Native", "rvtrace adds", "Verdict"]);
    for case in CASES.iter().filter(|case| names.iter().any(|name| name == case.name)) {
        eprintln!("measuring {}", case.name);
        let sample = |case: &Option<&Case>| sample(bench, *case, [&programs[0], &programs[1]], processes);
        let [native, watched] = interleave(rounds, &[None, Some(case)], sample)?;
        let added = Estimate::of_pairs(&watched, &native, |own, base| own - base);
        table.row([&case.name, &Estimate::of(native), &added, &ADDED.verdict(added)]);
    }
    print!(
        "Milliseconds for each of {processes} processes, which are forked and run a program one after another: \
         median ± median deviation of {rounds} rounds. At most {} is required.\n\n{table}",
        ADDED.required
    );
    Ok(())
}

/// Without a case it runs alone.
fn sample(bench: &Bench, case: Option<&Case>, [parent, child]: [&Path; 2], processes: u64) -> Result<f64> {
    let mut command = Command::new(if case.is_some() { &bench.rvtrace } else { parent });
    if let Some(case) = case {
        command.args(report::options(bench)).args(case.options).arg("--").arg(parent);
    }
    let run = measure::time(command.arg(processes.to_string()).arg(child))?;
    ensure!(run.stdout == "done\n" && run.status.success(), "the tree failed ({}):\n{}", run.status, run.stderr);
    if let Some(case) = case {
        // The C library takes locks of its own.
        let seen = Report::take(bench, &run)?.events;
        ensure!((seen >= 2 * processes) == case.watches_children, "rvtrace saw {seen} acquisitions");
    }
    Ok(run.wall * 1e3 / processes as f64)
}
