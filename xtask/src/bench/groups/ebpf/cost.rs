//! The time that a probe adds to a call, by the program's own clock.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Tool;
use super::probes::Probes;
use super::server::{Functions, Load, Tally};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};

const ROUNDS: usize = 3;
/// Short enough that both tools' buffers hold all the events.
const LOAD: Load = Load { milliseconds: 100, ..Load::NONE };
/// As a share of what bpftrace adds.
const COST: Target = Target::at_most(1.0);

#[derive(Clone, Copy)]
enum Subject {
    Native,
    Delivering(Tool),
    Counting,
}

const SUBJECTS: [Subject; 4] =
    [Subject::Native, Subject::Delivering(Tool::Rvtrace), Subject::Delivering(Tool::Bpftrace), Subject::Counting];

pub fn run(bench: &Bench, chosen: &[&Probes]) -> Result<()> {
    let rounds = bench.rounds(ROUNDS);
    let mut table =
        Table::new(["Event", "Function", "rvtrace adds", "bpftrace adds", "If it only counts", "Ratio", "Verdict"]);
    for probes in chosen {
        for functions in [Functions::Leaves, Functions::WithPrologue] {
            eprintln!("measuring {}, {}", probes.name, functions.name());
            let server = functions.build(bench)?;
            let [native, rvtrace, bpftrace, counting] =
                interleave(rounds, &SUBJECTS, |&subject| sample(bench, probes, &server, subject))
                    .context(probes.name)?;
            let alone = Estimate::of(native).median;
            let added = |samples: &[f64]| format!("{:.0}", Estimate::of(samples.iter().map(|own| own - alone)));
            let ratio = Estimate::of_pairs(&rvtrace, &bpftrace, |own, peer| (own - alone) / (peer - alone));
            table.row([
                &probes.name,
                &functions.name(),
                &added(&rvtrace),
                &added(&bpftrace),
                &added(&counting),
                &format!("{ratio:.2}"),
                &COST.verdict(ratio),
            ]);
        }
    }
    print!(
        "\nNanoseconds for one probed call, by the program's clock: median ± median deviation of {rounds} rounds.\n\
         Both tools delivered every event. rvtrace may add at most {} times what bpftrace adds.\n\n{table}",
        COST.required
    );
    Ok(())
}

/// Nanoseconds a probed call.
fn sample(bench: &Bench, probes: &Probes, server: &Path, subject: Subject) -> Result<f64> {
    let tally = match subject {
        Subject::Native => Tally::parse(&measure::time(Command::new(server).args(LOAD.arguments()))?.stdout)?,
        Subject::Delivering(tool) => probes.deliver(bench, tool, server, LOAD)?.1,
        Subject::Counting => probes.count(bench, server, LOAD)?,
    };
    Ok(tally.nanoseconds / probes.hits(&tally) as f64)
}
