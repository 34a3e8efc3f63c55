//! Compares rules with their reference evaluator on seeded specs, and checks that an unknown past invents nothing.

use fastrand::Rng;
use language::spec::Spec;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::{BlindSpot, Monitor};

use crate::differential::scale;
use crate::observation::feed;
use crate::reference::rules::{Outcome, run};
use crate::trace::{self, Entry};

const SEEDS: u64 = 200;
/// Each may be emitted only at an earlier one, so there is no cycle.
const EVENTS: [(&str, usize); 5] = [("a", 1), ("b", 2), ("c", 2), ("e", 1), ("d", 2)];
const RECORDED: usize = 3;
const FACTS: [(&str, usize); 3] = [("f", 1), ("g", 2), ("h", 0)];
const VARIABLES: [&str; 4] = ["x", "y", "z", "w"];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("differential/rules", compare)]
}

fn compare() -> Result<(), Failed> {
    let (mut derived, mut violations, mut late) = (0, 0, 0);
    for seed in 0..SEEDS * scale() {
        let random = &mut Rng::with_seed(seed);
        let text = spec(random);
        let spec = language::load_text("generated.rv", &text, &[]).map_err(|error| format!("{text}\n{error}"))?;
        let trace = trace(random);
        let (expected, case) = (run(&spec, &trace), format!("seed {seed}\n{text}{}", trace::written(&trace)));
        assert_eq!(observe(&spec, &trace, 0), expected, "{case}");

        let hidden = random.usize(1..trace.len());
        let found = observe(&spec, &trace, hidden);
        assert!(found.derived.iter().all(|it| expected.derived.contains(it)), "{case}\nafter {hidden}: {found:?}");
        assert!(
            found.violations.iter().all(|it| expected.violations.contains(it)),
            "{case}\nafter {hidden}: {found:?}"
        );
        derived += expected.derived.len();
        violations += expected.violations.len();
        late += found.violations.len();
    }
    assert!(derived.min(violations).min(late) > SEEDS as usize / 4, "only {derived}, {violations} and {late}");
    Ok(())
}

/// The first records are `hidden` from the monitor.
fn observe(spec: &Spec, trace: &[Entry], hidden: usize) -> Outcome {
    let mut monitor = Monitor::new(spec).unwrap();
    monitor.keep_derived();
    if hidden > 0 {
        monitor.allow_for(&BlindSpot::UnknownPast { process: None });
    }
    trace[hidden..].iter().zip(1..).for_each(|(entry, index)| feed(&mut monitor, entry, index));
    monitor.finish();
    let mut violations = Vec::from_iter(monitor.violations().into_iter().map(|violation| {
        let values = Vec::from_iter(violation.bindings.into_iter().map(|binding| binding.value));
        (violation.property, violation.event_index.map(|index| index + hidden as u64), format!("{values:?}"))
    }));
    violations.sort();
    let derived = monitor.derived().into_iter().map(|it| (it.index + hidden as u64, (it.event, it.arguments)));
    Outcome { derived: derived.collect(), violations }
}

/// A spec and a trace.
pub fn case(random: &mut Rng) -> (String, Vec<Entry>) {
    (spec(random), trace(random))
}

fn trace(random: &mut Rng) -> Vec<Entry> {
    let records = (0..random.usize(2..70)).map(|time| {
        let (name, count) = EVENTS[random.usize(..RECORDED)];
        format!("{name}({})@{}", Vec::from_iter((0..count).map(|_| random.u8(..3).to_string())).join(","), time / 2)
    });
    trace::parse(&Vec::from_iter(records).join(" "))
}

fn spec(random: &mut Rng) -> String {
    let mut text = String::from("event a(p) event b(p, q) event c(p, q) event d(p, q) event e(p)\n");
    for number in 0..random.usize(1..3) {
        let quantifier =
            ["", "", "", "for each x", "for each x", "for some x", "for at least 50% of x"][random.usize(..7)];
        let pending = if random.bool() { "pending" } else { "" };
        text += &format!("property p{number} {{ {quantifier} fact f(p) {pending} fact g(p, q) fact h()\n");
        // So that a quantified variable is in some pattern.
        text += "rule a(x) do add f(x)\n";
        (0..random.usize(2..7)).for_each(|_| text += &rule(random, !quantifier.is_empty()));
        text += "}\n";
    }
    text
}

fn rule(random: &mut Rng, is_sliced: bool) -> String {
    let event = random.usize(..=EVENTS.len());
    let (name, count) = EVENTS.get(event).copied().unwrap_or(("shutdown", 0));
    let given = Vec::from_iter((0..count).map(|at| if random.u8(..5) == 0 { ["_", "1"][at] } else { VARIABLES[at] }));
    let mut bound = Vec::from_iter(given.iter().copied().filter(|it| VARIABLES.contains(it)).chain(["0"]));
    let mut guard = Vec::new();
    for _ in 0..random.usize(usize::from(is_sliced && !bound.contains(&"x"))..3) {
        let before = bound.clone();
        guard.push(applied(random, &FACTS, |random| match random.u8(..6) {
            0 => "_".into(),
            1 => value(random, &before),
            _ => (*bound.push_mut(VARIABLES[random.usize(..VARIABLES.len())])).into(),
        }));
    }
    let some = |random: &mut Rng| if random.u8(..4) == 0 { "_".into() } else { value(random, &bound) };
    if random.u8(..3) == 0 {
        guard.insert(0, format!("not {}", applied(random, &FACTS, some)));
    }
    if random.u8(..3) == 0 {
        let comparison = ["<", "!=", "=="][random.usize(..3)];
        guard.insert(0, format!("{} {comparison} {}", value(random, &bound), value(random, &bound)));
    }
    let emitted = EVENTS.get(RECORDED.max(event + 1)..).unwrap_or_default();
    let actions = Vec::from_iter((0..random.usize(..3)).map(|_| match random.u8(..3) {
        0 if !emitted.is_empty() => format!("emit {}", applied(random, emitted, |random| value(random, &bound))),
        1 => format!("remove {}", applied(random, &FACTS, some)),
        _ => format!("add {}", applied(random, &FACTS, |random| value(random, &bound))),
    }));
    let part =
        |word, all: &[String], glue| if all.is_empty() { String::new() } else { format!("{word} {}", all.join(glue)) };
    let error = if actions.is_empty() || random.u8(..6) == 0 { "-> error" } else { "" };
    format!(
        "rule {name}({}) {} {} {error}\n",
        given.join(", "),
        part("if", &guard, " and "),
        part("do", &actions, ", ")
    )
}

fn applied(random: &mut Rng, choices: &[(&str, usize)], mut argument: impl FnMut(&mut Rng) -> String) -> String {
    let (name, count) = choices[random.usize(..choices.len())];
    format!("{name}({})", Vec::from_iter((0..count).map(|_| argument(random))).join(", "))
}

fn value(random: &mut Rng, bound: &[&str]) -> String {
    let name = bound[random.usize(..bound.len())];
    match random.u8(..10) {
        0 => format!("({name} + 1) % 3"),
        1 => "time % 3".into(),
        _ => name.into(),
    }
}
