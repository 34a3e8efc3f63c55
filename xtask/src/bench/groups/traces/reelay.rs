//! Past-time formulas, against the Reelay monitor.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::generate::{Format, Trace, Workload};
use super::{LIVE, ROUNDS, check};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};
use crate::build;

const PACKAGE: &str = "reelay==25.0.0";
const EVENTS: u64 = 1_000_000;
const SHARE: Target = Target::at_most(0.1);

const PROPOSITIONAL: &str = "{event: send} -> ((not {event: disconnect}) since {event: connect})";
const TIMED: &str = "{event: reply} -> once[0:50] {event: request}";
const FIRST_ORDER: &str = "forall[f]. (({event: read, file: *f} or {event: close, file: *f}) \
                           -> pre((not {event: close, file: *f}) since {event: open, file: *f}))";

pub fn run(bench: &Bench) -> Result<()> {
    let python = match install() {
        Ok(python) => python,
        Err(error) => {
            println!("Reelay was **not measured**, because `{PACKAGE}` cannot be installed: {error:#}");
            return Ok(());
        }
    };
    let mut table = Table::new(["Formula", "rvtrace", "Reelay", "Time, against Reelay", "Verdict"]);
    for (title, spec, workload, formula) in [
        ("Propositional", "past_propositional", Workload::Connection, PROPOSITIONAL),
        ("Timed", "past_timed", Workload::Replies, TIMED),
        ("First-order, `for each`", "past_each", Workload::Files, FIRST_ORDER),
        ("First-order, `forall`", "past_forall", Workload::Files, FIRST_ORDER),
    ] {
        let trace = workload.generate(bench, Format::Csv, bench.size(EVENTS), LIVE)?;
        let [ours, theirs] = interleave(bench.rounds(ROUNDS), &[true, false], |&is_ours| {
            if is_ours { Ok(check::time(bench, spec, &trace)?.wall) } else { time(&python, formula, &trace) }
        })?;
        let share = Estimate::of_pairs(&ours, &theirs, |ours, theirs| ours / theirs);
        table.row([&title, &Estimate::of(ours), &Estimate::of(theirs), &format!("{share:.3}"), &SHARE.verdict(share)]);
    }
    print!(
        "Nanoseconds an event, on CSV files of {} events, against `{PACKAGE}` through its Python interface.\n\
         Reelay's time leaves out starting and reading the file. At most {} of it is required.\n\n{table}",
        bench.size(EVENTS),
        SHARE.required
    );
    Ok(())
}

/// Returns the interpreter of an environment that has it.
fn install() -> Result<PathBuf> {
    let environment = build::target_folder()?.join("reelay-venv");
    let python = environment.join("bin/python");
    if !environment.join("bin/pip").exists() {
        build::succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    build::succeed(Command::new(&python).args(["-m", "pip", "install", "--disable-pip-version-check", PACKAGE]))?;
    Ok(python)
}

/// Nanoseconds an event.
fn time(python: &Path, formula: &str, trace: &Trace) -> Result<f64> {
    let driver = build::root().join("xtask/peers/reelay_check.py");
    let run = measure::time(Command::new(python).arg(driver).arg(formula).arg(trace.file.path()))?;
    let failure = || format!("Reelay failed ({}):\n{}", run.status, run.stderr);
    let result: Value = serde_json::from_str(&run.stdout).with_context(failure)?;
    let found = &result["violations"];
    ensure!(*found == json!([trace.events]), "Reelay has violations at {found}, not only at {}", trace.events);
    Ok(result["seconds"].as_f64().with_context(failure)? * 1e9 / trace.events as f64)
}
