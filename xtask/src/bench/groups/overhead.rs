//! How much `--max-overhead` takes off the slowdown of a program whose probes are hot, and what its counting costs.

use std::process::Command;

use anyhow::{Result, ensure};

use super::Group;
use crate::bench::report::{self, Report};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::{Bench, measure};
use crate::build;

pub const GROUP: Group = Group {
    name: "overhead",
    title: "A limit on overhead",
    benchmarks: || Ok(vec!["inline".into(), "ptrace".into()]),
    run,
};

const ROUNDS: usize = 3;
/// Shedding takes two or three seconds, so a quick run is no shorter.
const MILLISECONDS: u64 = 5_000;
const LIMIT: &str = "--max-overhead=5%";

#[derive(Clone, Copy)]
enum Way {
    Native,
    Unlimited,
    Limited,
}

fn run(bench: &Bench, backends: &[String]) -> Result<()> {
    let program = bench.scratch.path().join("paced");
    build::c_program("xtask/events/paced.c", &[], &program)?;
    let mut table = Table::new(["Back end", "Native, ns", "No limit", "5%, at first", "5%, at last"]);
    for backend in backends {
        eprintln!("measuring {backend}");
        let sample = |way: &Way| -> Result<[f64; 2]> {
            let mut command = Command::new(if let Way::Native = way { &program } else { &bench.rvtrace });
            if !matches!(way, Way::Native) {
                command.args(["--backend", backend, "--spec"]).arg(build::root().join("xtask/events/paced.rv"));
                command.args(report::options(bench)).args(matches!(way, Way::Limited).then_some(LIMIT));
                command.arg("--").arg(&program);
            }
            let run = measure::time(command.arg(MILLISECONDS.to_string()))?;
            if !matches!(way, Way::Native) {
                Report::take_planted(bench, &run)?;
            }
            let times: Vec<f64> = run.stdout.split_whitespace().flat_map(str::parse).collect();
            ensure!(times.len() == 2, "the program did not finish ({}):\n{}", run.status, run.stderr);
            Ok([times[0], times[1]])
        };
        let [native, unlimited, limited] =
            interleave(bench.rounds(ROUNDS), &[Way::Native, Way::Unlimited, Way::Limited], sample)?;
        let slowdown = |samples: &[[f64; 2]], when: usize| {
            Estimate::of_pairs(samples, &native, |own, base| 100.0 * (own[when] / base[when] - 1.0))
        };
        let alone = Estimate::of(native.iter().map(|times| times[1]));
        table.row([backend, &alone, &slowdown(&unlimited, 1), &slowdown(&limited, 0), &slowdown(&limited, 1)]);
    }
    print!(
        "The time of a request with two probed calls, and by how many percent rvtrace slows it. \"At first\" is the first \
         fifth of the run, and \"at last\" the last.\nEach run found the violation that a cold probe sees at its end.\n\n{table}"
    );
    Ok(())
}
