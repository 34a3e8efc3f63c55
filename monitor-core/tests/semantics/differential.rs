//! Compares the monitor with the reference evaluators on seeded specs and traces.
//!
//! `RVTRACE_SEED_SCALE=100` tries a hundred times as many seeds.

use std::panic::{self, AssertUnwindSafe};

use language::spec::Spec;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::Verdict;

use crate::agreement::{self, HORIZONS};
use crate::generate::{FAMILIES, FILLER, Family, Generator};
use crate::observation::{Observation, summary};
use crate::trace::{self, Entry};

const TRACES_PER_SPEC: usize = 3;
const FAULTS_SHOWN: usize = 3;

pub fn scale() -> u64 {
    std::env::var("RVTRACE_SEED_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"))
}

pub fn trials() -> Vec<Trial> {
    let trial = |family: &'static Family| {
        Trial::test(format!("differential/{}", family.name), move || run(family, family.seeds * scale()))
    };
    FAMILIES.iter().map(trial).collect()
}

fn run(family: &'static Family, seeds: u64) -> Result<(), Failed> {
    let (mut accepted, mut verdicts, mut faults) = (0, Vec::new(), Vec::new());
    for seed in 0..seeds {
        let mut generator = Generator::new(family, seed);
        let text = generator.spec();
        let spec = match language::load_text("generated.rv", &text, &[]) {
            Ok(spec) => spec,
            Err(error) if is_for_unguarded_variable(&error.to_string()) => continue,
            Err(error) => return Err(format!("seed {seed} does not load:\n{text}\n{error}").into()),
        };
        for _ in 0..TRACES_PER_SPEC {
            let trace = generator.trace();
            match judge(&spec, &trace, &HORIZONS) {
                Ok(None) => break,
                Ok(Some(last)) => {
                    accepted += 1;
                    verdicts.extend(last);
                }
                Err(fault) => {
                    let (trace, fault) = shrink(&spec, trace, fault);
                    faults.push(format!("seed {seed}\n{text}// trace: {}\n{fault}\n", trace::written(&trace)));
                    break;
                }
            }
        }
        if faults.len() == FAULTS_SHOWN {
            break;
        }
    }
    if !faults.is_empty() {
        return Err(faults.join("\n").into());
    }
    let (tried, failing) =
        (seeds as usize * TRACES_PER_SPEC, verdicts.iter().filter(|&&one| one == Verdict::False).count());
    let holding = verdicts.iter().filter(|&&one| one == Verdict::True).count();
    assert!(accepted * 10 >= tried * 8, "only {accepted} of {tried} specs are accepted");
    assert!(
        holding.min(failing) * 8 >= verdicts.len(),
        "of {} verdicts, {holding} are true and {failing} false",
        verdicts.len()
    );
    Ok(())
}

pub fn is_for_unguarded_variable(error: &str) -> bool {
    let is_such = |line: &str| line.contains("is ordered or computed with") || line.contains("is read before any");
    error.lines().filter(|line| line.starts_with("error")).all(is_such)
}

/// The final verdicts if the monitor and the references agree, or `None` if the spec is too large.
fn judge(spec: &Spec, trace: &[Entry], horizons: &[usize]) -> Result<Option<Vec<Verdict>>, String> {
    let attempt = || {
        let Ok(observation) = Observation::of(spec, trace) else { return Ok(None) };
        agreement::check_within(spec, trace, &observation, horizons).map_err(|fault| {
            let violations: Vec<_> = observation.violations.iter().map(summary).collect();
            format!("{fault}\nthe monitor's violations: {violations:?}\nits verdicts: {:?}", observation.verdicts)
        })?;
        let last = spec.properties.iter().zip(&observation.verdicts[trace.len() + 1]);
        Ok(Some(last.filter(|(property, _)| property.name != FILLER).map(|(_, &verdict)| verdict).collect()))
    };
    panic::catch_unwind(AssertUnwindSafe(attempt))
        .unwrap_or_else(|_| Err("it panics, with the message above".to_owned()))
}

/// Drops the records that the disagreement does not need.
fn shrink(spec: &Spec, mut trace: Vec<Entry>, mut fault: String) -> (Vec<Entry>, String) {
    for position in (0..trace.len()).rev() {
        if trace[position].name == FILLER {
            continue;
        }
        let mut shorter = trace.clone();
        let dropped = shorter.remove(position);
        if let Some(next) = shorter.get_mut(position) {
            next.time = next.time.or(dropped.time);
        }
        if let Err(smaller) = judge(spec, &shorter, &HORIZONS[..2]) {
            (trace, fault) = (shorter, smaller);
        }
    }
    (trace, fault)
}
