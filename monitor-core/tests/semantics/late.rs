//! Hides stretches of seeded traces from the monitor. It may then miss a violation, but must never invent one.

use fastrand::Rng;
use language::property::Quantifier;
use language::spec::Spec;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::{Monitor, Verdict, Violation};

use crate::agreement::HORIZONS;
use crate::differential::{is_for_unguarded_variable, scale};
use crate::generate::{FAMILIES, Family, Generator};
use crate::observation::{UNKNOWN_PAST, feed, summary};
use crate::reference::Timing::{Earliest, Latest};
use crate::reference::run::{END, Run};
use crate::reference::slice::Fate;
use crate::reference::slicing::Slicing;
use crate::reference::value::canonical;
use crate::trace::{self, Entry};

const TRACES_PER_SPEC: usize = 4;

pub fn trials() -> Vec<Trial> {
    let trial = |family: &'static Family| Trial::test(format!("late/{}", family.name), move || run(family));
    FAMILIES.iter().filter(|family| family.name != "distant_events").map(trial).collect()
}

fn run(family: &'static Family) -> Result<(), Failed> {
    let mut confirmed = 0;
    for seed in 0..family.seeds.max(60) * scale() {
        let (mut generator, mut rng) = (Generator::new(family, seed), Rng::with_seed(seed));
        let text = generator.spec();
        let spec = match language::load_text("generated.rv", &text, &[]) {
            Ok(spec) => spec,
            Err(error) if is_for_unguarded_variable(&error.to_string()) => continue,
            Err(error) => return Err(format!("seed {seed} does not load:\n{text}\n{error}").into()),
        };
        for whole in (0..TRACES_PER_SPEC).map(|_| generator.trace()).filter(|trace| !trace.is_empty()) {
            let start = if rng.bool() { 0 } else { rng.usize(..whole.len()) };
            let (mut cut, end) = (whole.clone(), rng.usize(start..(start + 4).min(whole.len())));
            cut[start..=end].iter_mut().for_each(|it| (it.name, it.arguments) = (UNKNOWN_PAST.into(), Vec::new()));
            let is_after = |violation: &Violation| {
                let is_cut = |it: &Entry| violation.process.is_none() || it.process == violation.process;
                violation.event_index.is_none_or(|index| index > end as u64 + 1) && cut[start..=end].iter().any(is_cut)
            };
            for violation in violations(&spec, &cut).into_iter().filter(is_after) {
                if !HORIZONS.iter().any(|&horizon| is_real(&spec, &whole, &violation, horizon)) {
                    let (whole, cut, found) = (trace::written(&whole), trace::written(&cut), summary(&violation));
                    return Err(format!("seed {seed}\n{text}// whole: {whole}\n// cut: {cut}\nhas {found}").into());
                }
                confirmed += 1;
            }
        }
    }
    assert!(confirmed > 0, "nothing was found after an unknown past");
    Ok(())
}

fn violations(spec: &Spec, trace: &[Entry]) -> Vec<Violation> {
    let Ok(mut monitor) = Monitor::new(spec) else { return Vec::new() };
    trace.iter().zip(1..).for_each(|(entry, index)| feed(&mut monitor, entry, index));
    monitor.finish();
    let violations = monitor.violations();
    for (property, verdict) in monitor.sure_verdicts().into_iter().enumerate() {
        let has_failed = violations.iter().any(|violation| violation.property == property);
        assert!(verdict.is_none() || verdict == Some(Verdict::False) && has_failed, "it is {verdict:?}");
    }
    violations
}

/// Whether the reference evaluators have that binding fail by then.
fn is_real(spec: &Spec, whole: &[Entry], violation: &Violation, horizon: usize) -> bool {
    let property = &spec.properties[violation.property];
    let runs = Run::all(spec, property, whole);
    let run = runs.iter().find(|run| run.process == violation.process).expect("it has a process");
    let (slicing, count) = (Slicing::new(spec, property, run, horizon), property.quantifiers.len());
    let bound = Vec::from_iter(violation.bindings.iter().take(count).map(|binding| canonical(&binding.value)));
    let is_due = |moment: usize| run.records[moment].index <= violation.event_index.unwrap_or(END);
    property.quantifiers.iter().all(|&quantifier| quantifier == Quantifier::Each)
        && slicing.keys(count).into_iter().any(|key| {
            slicing.binding(&key).into_iter().flatten().eq(bound.iter().cloned())
                && [Latest, Earliest].into_iter().any(|timing| {
 matches!(slicing.history(&key, timing).settled, Some((Fate::Fails, moment)) if is_due(moment))
})
        })
}
