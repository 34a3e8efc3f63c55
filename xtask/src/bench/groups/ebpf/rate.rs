//! The most events a second that each tool takes from a running process without losing one.

use std::path::Path;

use anyhow::{Result, bail};

use super::server::{Functions, Load};
use super::{Tool, attached};
use crate::bench::Bench;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;

pub const NAME: &str = "rate";

const ROUNDS: usize = 3;
const THREADS: u64 = 4;
const MILLISECONDS: u64 = 2000;
/// The share of its rate that the server keeps after a loss.
const SLOWING: f64 = 0.85;
const MOST_TRIES: usize = 20;
/// As a multiple of bpftrace's rate.
const REQUIRED: f64 = 2.0;

struct Sample {
    /// Events a second.
    rate: f64,
    is_paced: bool,
}

pub fn run(bench: &Bench) -> Result<()> {
    let rounds = bench.rounds(ROUNDS);
    let mut table = Table::new(["Function", "rvtrace", "bpftrace", "Ratio", "Verdict"]);
    for functions in [Functions::Leaves, Functions::WithPrologue] {
        eprintln!("measuring {NAME}, {}", functions.name());
        let server = functions.build(bench)?;
        let [rvtrace, bpftrace] = interleave(rounds, &Tool::BOTH, |&tool| highest(bench, tool, &server))?;
        let cell = |samples: &[Sample]| {
            let thousands = Estimate::of(samples.iter().map(|sample| sample.rate / 1e3));
            match samples.iter().filter(|sample| sample.is_paced).count() {
                0 => format!("{thousands:.0}, flat out"),
                paced => format!("{thousands:.0}, paced in {paced} of {rounds}"),
            }
        };
        let ratio = Estimate::of_pairs(&rvtrace, &bpftrace, |own, peer| own.rate / peer.rate);
        // A target bounds a cost, which here is the time for an event.
        let time = Estimate::of_pairs(&rvtrace, &bpftrace, |own, peer| peer.rate / own.rate);
        let verdict = Target::at_most(1.0 / REQUIRED).verdict(time);
        table.row([&functions.name(), &cell(&rvtrace), &cell(&bpftrace), &format!("{ratio:.2}"), &verdict]);
    }
    print!(
        "\nThousands of events a second from {THREADS} threads of a running process, with none lost: median ± median \
         deviation of {rounds} rounds.\nAt least {REQUIRED} times bpftrace's rate is required.\n\n{table}"
    );
    Ok(())
}

fn highest(bench: &Bench, tool: Tool, server: &Path) -> Result<Sample> {
    let leaving = attached::run(bench, tool, server, Load::NONE)?.delivery;
    let mut load = Load { milliseconds: bench.size(MILLISECONDS), threads: THREADS, pace: None };
    for _ in 0..MOST_TRIES {
        let attachment = attached::run(bench, tool, server, load)?;
        let (events, loaded) = (attachment.tally.calls as f64, attachment.tally.nanoseconds / 1e9);
        if attachment.is_whole {
            // What a buffer still held at the end was not yet delivered, so the time to drain it counts.
            let seconds = loaded.max(attachment.delivery - leaving);
            return Ok(Sample { rate: events / seconds, is_paced: load.pace.is_some() });
        }
        load.pace = Some((events / loaded * SLOWING) as u64);
    }
    bail!("{tool:?} lost events at each of {MOST_TRIES} rates")
}
