//! Compares the monitor with a plain evaluator of DejaVu's logic, on seeded `.qtl` files and logs.

mod generate;
mod reference;

use fastrand::Rng;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::Monitor;

use crate::differential::scale;
use crate::observation::violations_at_once;
use crate::trace;
use generate::Generator;

const SEEDS: u64 = 80;
const LOGS_PER_SPEC: usize = 3;

pub fn trials() -> Vec<Trial> {
    let kinds = [("macros", false, false), ("rules", true, false), ("time", false, true), ("timed_rules", true, true)];
    let seeded =
        kinds.map(|(name, has_rules, has_time)| Trial::test(format!("qtl/{name}"), move || run(has_rules, has_time)));
    seeded
        .into_iter()
        .chain([Trial::test("qtl/emit", any_name_is_a_step), Trial::test("qtl/seen", seen_values_cost_nothing)])
        .collect()
}

fn any_name_is_a_step() -> Result<(), Failed> {
    let mut monitor = Monitor::new(&language::load_text("adjacent.qtl", "prop adjacent : b -> @a", &[])?)?;
    for (name, arguments) in [("a", &[][..]), ("b", &[]), ("a", &[]), ("noise", &[1.into(), 2.into()]), ("b", &[])] {
        monitor.emit(name, arguments)?;
    }
    assert_eq!(Vec::from_iter(monitor.violations().iter().map(|it| it.event_index)), [Some(5)]);
    Ok(())
}

/// Where the body can matter only for a value that has been seen, nothing more is remembered.
fn seen_values_cost_nothing() -> Result<(), Failed> {
    let meaning = |text: &str| language::load_text("p.qtl", text, &[]).map(|mut spec| spec.properties.remove(0).body);
    for (seen, is_free) in [
        ("forall l . acq(1,l) -> ! exists t . @ [acq(t,l),rel(t,l))", true),
        ("forall x . forall y . b(y) & P a(x) -> x < y", true),
        ("forall x . r(x) -> !b(x) where r(x) := a(x) | @r(x)", true),
        ("forall x . r(x) -> !b(1) where r(x) := a(x) | @r(x)", true),
        ("forall x . P a(x)", false),
        ("exists x . r(x) where r(x) := a(x) | !@r(x)", false),
    ] {
        let all = seen.replace("forall", "Forall").replace("exists", "Exists");
        assert_eq!(meaning(&format!("prop p : {seen}"))? == meaning(&format!("prop p : {all}"))?, is_free, "{seen}");
    }
    Ok(())
}

fn run(has_rules: bool, has_time: bool) -> Result<(), Failed> {
    let (mut events, mut violations, mut faults) = (0, 0, Vec::new());
    for seed in 0..SEEDS * scale() {
        let mut generator = Generator::new(Rng::with_seed(seed), has_time);
        let (text, prop) = generator.document(has_rules);
        let spec = language::load_text("generated.qtl", &text, &[]).map_err(|error| format!("{text}\n{error}"))?;
        Monitor::new(&spec).map_err(|refusal| format!("{text}\n{refusal}"))?;
        for log in (0..LOGS_PER_SPEC).map(|_| generator.log()) {
            let expected = reference::violations(&prop, &log);
            let found: Vec<_> = violations_at_once(&spec, &log).iter().map(|it| it.event_index.unwrap_or(0)).collect();
            (events, violations) = (events + log.len(), violations + expected.len());
            if found != expected {
                faults.push(format!("seed {seed}\n{text}\n// {}\n{found:?}, not {expected:?}\n", trace::written(&log)));
                break;
            }
        }
    }
    assert!((events / 5..events * 4 / 5).contains(&violations), "{violations} of {events} events are violations");
    faults.sort_by_key(String::len);
    if faults.is_empty() { Ok(()) } else { Err(faults[..faults.len().min(3)].join("\n").into()) }
}
