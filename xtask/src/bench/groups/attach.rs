//! How long attaching and detaching hold up a process with a hundred threads, by that process's own clock.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Group;
use crate::bench::statistics::Estimate;
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, report};
use crate::build;

pub const GROUP: Group =
    Group { name: "attach", title: "Attaching", benchmarks: || Ok(vec!["inline".into(), "ptrace".into()]), run };

const ROUNDS: usize = 11;
const STAY: Duration = Duration::from_millis(200);
/// In milliseconds, for the inline back end.
const PAUSE: Target = Target::at_most(50.0);

fn run(bench: &Bench, backends: &[String]) -> Result<()> {
    let (rounds, program) = (bench.rounds(ROUNDS), bench.scratch.path().join("pause"));
    build::c_program("xtask/shapes/pause.c", &[], &program)?;
    let mut table = Table::new(["Back end", "Left alone", "First attachment", "Next attachment", "Longest", "Verdict"]);
    for backend in backends {
        eprintln!("measuring {backend}");
        let samples = (0..rounds).map(|_| round(bench, &program, backend)).collect::<Result<Vec<_>>>()?;
        let [alone, first, next] = [0, 1, 2].map(|column| Estimate::of(samples.iter().map(|sample| sample[column])));
        let longest = samples.iter().flat_map(|sample| &sample[1..]).copied().fold(0.0, f64::max);
        let worse = if first.median > next.median { first } else { next };
        let verdict = if backend == "inline" { PAUSE.verdict(worse) } else { "no target".to_owned() };
        table.row([backend, &alone, &first, &next, &format!("{longest:.1}"), &verdict]);
    }
    print!(
        "The most milliseconds by which any of 100 threads is late, from before rvtrace attaches until it has left: \
         median ± median deviation of {rounds} rounds.\nAt most {} is required. The next attachment also clears away \
         the first one's runtime.\n\n{table}",
        PAUSE.required
    );
    Ok(())
}

fn round(bench: &Bench, program: &Path, backend: &str) -> Result<[f64; 3]> {
    let mut process = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut rvtrace = Command::new(&bench.rvtrace);
    rvtrace.args(report::options(bench)).args(["--backend", backend, "--pid", &process.id().to_string()]);
    rvtrace.args(["--duration", &format!("{}ms", STAY.as_millis())]);
    let mut after = |is_attached: bool| {
        if is_attached {
            ensure!(rvtrace.status()?.success(), "{rvtrace:?} failed");
        }
        std::thread::sleep(STAY);
        lateness(&mut process)
    };
    let sample = after(false).and_then(|_| Ok([after(false)?, after(true)?, after(true)?]));
    drop(process.stdin.take());
    ensure!(process.wait()?.success(), "the process did not survive");
    sample
}

fn lateness(process: &mut Child) -> Result<f64> {
    let (input, output) = process.stdin.as_mut().zip(process.stdout.as_mut()).context("it has no pipes")?;
    writeln!(input)?;
    Ok(BufReader::new(output).lines().next().context("the process has ended")??.parse()?)
}
