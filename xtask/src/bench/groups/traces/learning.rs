//! The time of mining, learning and estimating, against that of reading the file.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use tempfile::NamedTempFile;

use super::check::Cost;
use super::generate::{Format, Trace, Workload};
use super::speed::{awk, wall};
use super::{LIVE, ROUNDS};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::{Bench, measure};
use crate::build;

const EVENTS: u64 = 1_000_000;

pub fn run(bench: &Bench) -> Result<()> {
    let whole = Workload::Lifecycle.generate(bench, Format::Csv, bench.size(EVENTS), LIVE)?;
    let mut random = Rng::with_seed(1);
    let good = edited(bench, &whole, |number, line| (number + 1 < whole.events).then_some(line))?;
    let sample = edited(bench, &good, |_, line| (random.u8(..10) == 0).then_some(line))?;
    let gapped = edited(bench, &good, |number, line| match number % 10_000 {
        5_000 => Some("missing:500".into()),
        5_001..5_500 => None,
        _ => Some(line),
    })?;
    let [output, model] = [NamedTempFile::new_in(&bench.scratch)?, NamedTempFile::new_in(&bench.scratch)?];
    let model_path = model.path().to_string_lossy();
    let estimate = ["check", "--model", &model_path, "--sampled", "10%"];
    let jobs = [
        ("`mine`", &["mine"][..], "events", &good, &output, "must end with `cancel` or `deny`"),
        ("`learn`", &["learn"], "machine", &good, &model, "contexts"),
        ("`--model`, with gaps", &estimate[..3], "machine", &gapped, &output, "held with probability"),
        ("`--model`, on a sample", &estimate, "machine", &sample, &output, "held with probability"),
    ];
    let mut table = Table::new(["Job", "rvtrace", "awk", "Time, against awk"]);
    for (title, arguments, spec, trace, written, wanted) in jobs {
        let [ours, theirs] = interleave(bench.rounds(ROUNDS), &[true, false], |&is_ours| {
            if !is_ours {
                return awk(trace);
            }
            let mut command = Command::new(&bench.rvtrace);
            command
                .args(arguments)
                .arg("--spec")
                .arg(build::root().join(format!("xtask/properties/lifecycle_{spec}.rv")));
            let run = measure::time(command.arg("--output").arg(written.path()).arg(trace.file.path()))?;
            ensure!(run.status.success(), "{title} failed ({}):\n{}", run.status, run.stderr);
            ensure!(fs::read_to_string(written)?.contains(wanted), "{title} did not write \"{wanted}\"");
            Ok(Cost::of(&run, trace))
        })?;
        let ratio = Estimate::of_pairs(&ours, &theirs, |ours, theirs| ours.wall / theirs.wall);
        table.row([&title, &wall(&ours), &wall(&theirs), &format!("{ratio:.2}")]);
    }
    print!("Nanoseconds for each event that is read, of a resource lifecycle with {} events.\n\n{table}", good.events);
    Ok(())
}

/// `edit` gets each line with its number from 0.
fn edited(bench: &Bench, trace: &Trace, mut edit: impl FnMut(u64, String) -> Option<String>) -> Result<Trace> {
    let (file, mut events) = (NamedTempFile::new_in(&bench.scratch)?, 0);
    let mut out = BufWriter::new(file.reopen()?);
    for (number, line) in (0..).zip(BufReader::new(trace.file.reopen()?).lines()) {
        if let Some(line) = edit(number, line?) {
            writeln!(out, "{line}")?;
            events += 1;
        }
    }
    out.flush()?;
    Ok(Trace { file, events })
}
