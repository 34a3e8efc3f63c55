//! The monitor as a library, against a check that is written by hand. The program is `monitor-core/benches/feed.rs`.

use std::process::Command;

use anyhow::Result;

use super::Group;
use crate::bench::Bench;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::build;

pub const GROUP: Group = Group {
    name: "library",
    title: "The library",
    benchmarks: || Ok(["1000", "1000000"].map(String::from).into()),
    run,
};

const EVENTS: u64 = 10_000_000;
const ROUNDS: usize = 5;

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let program = build::release(&["--package", "rvtrace-monitor-core", "--bench", "feed"])?;
    let mut table = Table::new(["Live slices", "`feed`", "`emit`", "By hand", "`feed`, against by hand"]);
    for live in names {
        let [fed, emitted, by_hand] = interleave(bench.rounds(ROUNDS), &["feed", "emit", "hand"], |way| {
            let printed = build::succeed(Command::new(&program).args([way, &*bench.size(EVENTS).to_string(), live]))?;
            Ok(String::from_utf8(printed)?.trim().parse::<f64>()?)
        })?;
        let ratio = Estimate::of_pairs(&fed, &by_hand, |ours, theirs| ours / theirs);
        table.row([live, &Estimate::of(fed), &Estimate::of(emitted), &Estimate::of(by_hand), &format!("{ratio:.2}")]);
    }
    print!("Nanoseconds an event, against a `HashSet` of the open files.\n\n{table}");
    Ok(())
}
