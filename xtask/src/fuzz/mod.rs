//! Gives rvtrace damaged files of each kind that it reads, and keeps those that make it crash, hang or swell.

mod elf;
mod json;
mod recording;
mod seed;
mod session;
mod text;
mod trial;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::build;
use seed::Seed;
use trial::Outcome;

#[derive(clap::Args)]
pub struct Options {
    /// Only the kinds of input whose names have this, such as `spec`, `recording` or `elf`
    #[arg(default_value = "")]
    filter: String,
    /// Runs for each kind
    #[arg(long, default_value_t = 500)]
    runs: u64,
    /// The number of the first run, which seeds its damage
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The command to test [default: the debug build, which checks for overflow]
    #[arg(long)]
    rvtrace: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let target = build::target_folder()?;
    let rvtrace = options.rvtrace.clone().unwrap_or_else(|| target.join("debug/rvtrace"));
    ensure!(rvtrace.is_file(), "there is no {}; run `cargo build` first", rvtrace.display());
    let (rvtrace, folder) = (rvtrace.canonicalize()?, target.join("fuzz"));
    let seeds = seed::all(&rvtrace, &folder)?;
    let kinds: BTreeSet<_> = seeds.iter().map(|seed| &seed.kind).filter(|it| it.contains(&options.filter)).collect();
    ensure!(!kinds.is_empty(), "no kind of input has `{}` in its name", options.filter);
    let mut faults = BTreeSet::new();
    for kind in kinds {
        let own: Vec<_> = seeds.iter().filter(|seed| seed.kind == *kind).collect();
        let (mut read, mut refused) = (0, 0);
        for number in options.first..options.first + options.runs {
            let mut rng = Rng::with_seed(number);
            let seed = own[rng.usize(..own.len())];
            let input = seed.write_damaged(&folder, number, &mut rng)?;
            match trial::run(&rvtrace, &seed.arguments, &input, &folder)? {
                Outcome::Read => read += 1,
                Outcome::Refused => refused += 1,
                Outcome::Fault(fault) if faults.insert(format!("{kind}: {fault}")) => {
                    tell(&fault, seed, &input);
                    continue;
                }
                Outcome::Fault(_) => {}
            }
            fs::remove_file(input)?;
        }
        println!("{kind}: {read} read, {refused} refused, {} faults", options.runs - read - refused);
    }
    ensure!(faults.is_empty(), "there were {} different faults; repeat them in {}", faults.len(), folder.display());
    Ok(())
}

fn tell(fault: &str, seed: &Seed, input: &Path) {
    println!("{fault}\n  rvtrace {}", seed.arguments.replace("{}", &input.to_string_lossy()));
}

/// A number at which arithmetic or an index is likely to go wrong.
fn edge(rng: &mut Rng) -> u64 {
    let power = 1_u64.checked_shl([7, 8, 15, 16, 24, 31, 32, 47, 63, 64, 64][rng.usize(..11)]).unwrap_or(0);
    if rng.u8(..3) == 0 { rng.u64(..8) } else { power.wrapping_sub(rng.u64(..3)) }
}

/// Drops, repeats or moves a few neighbours.
fn rearrange<T: Clone>(items: &mut Vec<T>, rng: &mut Rng) {
    let start = rng.usize(..=items.len());
    let length = if rng.bool() { 1 } else { rng.usize(1..8) };
    let run: Vec<_> = items.drain(start..items.len().min(start + length)).collect();
    let copies = [0, 0, 1, 1, 2, 2, 3, 70, 1100][rng.usize(..9)];
    let at = if copies == 1 { rng.usize(..=items.len()) } else { start };
    items.splice(at..at, std::iter::repeat_n(run, copies).flatten());
}
