//! How much slower the real programs of `tests/workloads` are under rvtrace.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Group;
use crate::bench::Bench;
use crate::bench::measure::{self, Run};
use crate::bench::report::{self, Report};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::build;

pub const GROUP: Group = Group { name: "programs", title: "Real programs", benchmarks, run };

const ROUNDS: usize = 7;
/// Makes each workload last about a second.
const SCALE: u64 = 10;
/// In percent.
const SLOWDOWN: Target = Target { required: 5.0, aim: 1.0 };

fn folder() -> PathBuf {
    build::root().join("tests/workloads")
}

fn benchmarks() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder())? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".sh").map(str::to_owned));
    }
    names.sort();
    Ok(names)
}

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let rounds = bench.rounds(ROUNDS);
    let mut table = Table::new(["Program", "Native, ms", "Added CPU, %", "Slowdown, %", "Required", "Aim", "Verdict"]);
    for name in names {
        eprintln!("measuring {name}");
        let [native, traced] = compare(bench, name, rounds).context(name.clone())?;
        let added = |cost: fn(&Run) -> f64| {
            Estimate::of_pairs(&traced, &native, |traced, native| 100.0 * (cost(traced) / cost(native) - 1.0))
        };
        let (alone, slowdown) = (Estimate::of(native.iter().map(|run| run.wall * 1e3)), added(|run| run.wall));
        let verdict = SLOWDOWN.verdict(slowdown);
        table.row([name, &alone, &added(|run| run.cpu), &slowdown, &SLOWDOWN.required, &SLOWDOWN.aim, &verdict]);
    }
    print!(
        "Whole runs, start-up included: median ± median deviation of {rounds} rounds.\n\
         Under rvtrace each program printed the same, had its locks seen, and showed no error.\n\n{table}"
    );
    Ok(())
}

/// The runs of a workload alone, and those under rvtrace.
fn compare(bench: &Bench, name: &str, rounds: usize) -> Result<[Vec<Run>; 2]> {
    let inputs = tempfile::tempdir_in(&bench.scratch)?;
    let once = |traced: bool| -> Result<Run> {
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail"]).arg(folder().join(format!("{name}.sh")));
        if traced {
            let rvtrace = report::rvtrace(bench);
            bash.arg(rvtrace.get_program()).args(rvtrace.get_args());
        }
        let run = measure::time(bash.env("SCALE", bench.size(SCALE).to_string()).current_dir(&inputs))?;
        if traced {
            let report = Report::take(bench, &run)?;
            ensure!(report.errors.is_empty(), "rvtrace found errors: {:?}", report.messages());
            ensure!(report.events > 0, "rvtrace saw no lock");
        }
        ensure!(run.status.success(), "the workload failed ({}):\n{}", run.status, run.stderr);
        Ok(run)
    };
    // The first run also makes the workload's input, so it is not timed.
    let expected = once(false)?.stdout;
    interleave(rounds, &[false, true], |&traced| {
        let run = once(traced)?;
        ensure!(run.stdout == expected, "it printed {:?}, not {expected:?}", run.stdout);
        Ok(run)
    })
}
