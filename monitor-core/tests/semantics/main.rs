//! Holds the monitor to the meaning of the language.
//!
//! `cases` runs the files of `tests/cases`, `leucker` checks the laws of each `semantics`, and `differential`
//! compares the monitor with the plain evaluators in `reference` on what `generate` makes up. `late` hides a part of
//! each such trace from the monitor, and `shedding` has it forget. `shards` divides it among several.
//! `qtl` does as `differential` for DejaVu's files.

mod aggregates;
mod agreement;
mod cases;
mod differential;
mod generate;
mod intervals;
mod late;
mod leucker;
mod observation;
mod qtl;
mod reactions;
mod reference;
mod rules;
mod scopes;
mod shards;
mod shedding;
mod trace;
mod witness;

use std::process::ExitCode;

fn main() -> ExitCode {
    let trials: Vec<_> =
        [differential::trials(), late::trials(), leucker::trials(), cases::trials()].into_iter().flatten().collect();
    let trials = [
        trials,
        rules::trials(),
        intervals::trials(),
        aggregates::trials(),
        qtl::trials(),
        reactions::trials(),
        scopes::trials(),
        shards::trials(),
        shedding::trials(),
    ]
    .into_iter()
    .flatten()
    .collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
