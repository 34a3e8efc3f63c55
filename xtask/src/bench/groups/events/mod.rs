//! What checking a property adds to a running program, beside uftrace merely recording the same calls.
//! The programs and specs are in `xtask/events/`.

mod calls;
mod large;
mod uftrace;

use anyhow::Result;

use super::Group;
use crate::bench::Bench;

pub const GROUP: Group = Group {
    name: "events",
    title: "Events",
    benchmarks: || {
        let names = calls::ALL.iter().map(|capture| capture.name).chain(large::ALL.iter().map(|search| search.name));
        Ok(names.map(str::to_owned).collect())
    },
    run,
};

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let is_chosen = |name: &str| names.iter().any(|chosen| chosen == name);
    let captures: Vec<_> = calls::ALL.iter().filter(|capture| is_chosen(capture.name)).collect();
    let searches: Vec<_> = large::ALL.iter().filter(|search| is_chosen(search.name)).collect();
    if !captures.is_empty() {
        calls::run(bench, &captures)?;
    }
    if !searches.is_empty() {
        print!("{}", if captures.is_empty() { "" } else { "\n" });
        large::run(bench, &searches)?;
    }
    Ok(())
}

/// What a program runs under.
#[derive(Clone, Copy, PartialEq)]
enum Tracer {
    Native,
    Rvtrace,
    Uftrace,
}

impl Tracer {
    const ALL: [Self; 3] = [Self::Native, Self::Rvtrace, Self::Uftrace];
}
