//! Matches, `reset` and `enforce`. An enforcing monitor is compared with a plain one that is given only what it admits.

use language::property::Body;
use language::spec::Spec;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::{Kind, Monitor, Violation};

use crate::differential::scale;
use crate::generate::{FAMILIES, Family, Generator};
use crate::observation::{feed, summary, violations_at_once, with_record};
use crate::trace::{self, Entry};

const EVENTS: &str = "event a(x)  event b(x)  event c(x, y)";

/// The clauses of a property, a trace, and its findings. A match is a note, and a prevented violation a warning.
const CASES: &[(&str, &str, &str)] = &[
    (
        "for each x  match (a(x); b(x))*  on match note",
        "a(1) b(1) a(2) a(1) b(1) b(2)",
        "note:2{x=1} note:5{x=1} note:6{x=2}",
    ),
    ("for each x  match a(x)*  on match note", "a(1) a(1)", "note:1{x=1} note:2{x=1}"),
    ("for each x  match a(x); b(x)  on match reset", "a(1) b(1) a(1) b(1)", "note:2{x=1} note:4{x=1}"),
    ("for each x  match a(x); b(x)  on match reset", "a(1) b(1) a(1)", "note:2{x=1} end{x=1}"),
    ("for each x  match a(x); b(x)  on violation reset", "b(1) a(1) a(1) a(1) b(1)", "1{x=1} 3{x=1}"),
    ("match a(_); shutdown  on match note", "a(1)", "note:end"),
    ("for each x, y  match c(x, y); a(x)*  on match note", "c(1,7) a(1)", "note:1{x=1,y=7} note:2{x=1,y=7}"),
    ("for some x  match a(x); b(x)  on match note", "a(1) a(2) b(2)", "note:3{x=2}"),
    (
        "for each x  skip state s { a(x) -> t }  skip state t { b(x) -> ok }  on match note",
        "b(1) a(1) b(1) b(1)",
        "note:3{x=1}",
    ),
    ("var n = 0  state s { a(_) if n < 2 do n += 1 -> s }  on violation reset", "a(1) a(1) a(1) a(1) a(1) a(1)", "3 6"),
    (
        "state s { startup -> t }  state t { a(_) -> ok  b(_) -> error }  on match reset",
        "a(1) a(1) b(1)",
        "note:1 note:2 3",
    ),
    ("for each x  assert eventually b(x)  on match reset  alphabet a(x)", "a(1) b(1) b(1)", "note:2{x=1} note:3{x=1}"),
    (
        "assert always forall x . a(x) implies not previous once a(x)  on violation reset",
        "a(1) a(1) a(1) a(1)",
        "2{x=1} 4{x=1}",
    ),
    (
        "for each x  match (a(x); b(x))*  enforce return",
        "a(1) b(1) b(1) b(1) a(1) b(1)",
        "warning:3{x=1} warning:4{x=1}",
    ),
    ("let n = count(a(_))  assert always n <= 1  enforce return", "a(1) a(2) a(3)", "warning:2 warning:3"),
    (
        "for each x  fact seen()  rule a(x) do add seen()  rule a(x) if seen() -> error  on violation reset",
        "a(1) a(2) a(1) a(1) a(1) a(2)",
        "3{x=1} 5{x=1} 6{x=2}",
    ),
    (
        "fact out(x)  rule a(x) do add out(x)  rule b(x) do remove out(x)  rule b(x) if not out(x) -> error  enforce return",
        "a(1) b(1) b(1) a(1) b(1)",
        "warning:3{x=1}",
    ),
];

pub fn trials() -> Vec<Trial> {
    let trial = |family: &'static Family| Trial::test(format!("reactions/{}", family.name), move || run(family));
    let families = FAMILIES
        .iter()
        .filter(|family| !["distant_events", "some_and_at_least", "grammars_for_some"].contains(&family.name));
    families.map(trial).chain([Trial::test("reactions/cases", cases)]).collect()
}

fn cases() -> Result<(), Failed> {
    for (clauses, records, expected) in CASES {
        let spec = language::load_text("case.rv", &format!("{EVENTS} property p {{ {clauses} }}"), &[])?;
        let (findings, _) = enforced(Monitor::new(&spec)?, &trace::parse(records));
        assert_eq!(summaries(findings.iter()).join(" "), *expected, "{clauses} on {records}");
    }
    Ok(())
}

/// The findings, and the trace in which only the time of each refused record is left.
fn enforced(mut monitor: Monitor, trace: &[Entry]) -> (Vec<Violation>, Vec<Entry>) {
    let mut admitted = Vec::new();
    for (entry, index) in trace.iter().zip(1..) {
        let objector = with_record(&mut monitor, entry, index, Monitor::objector).unwrap();
        let mut entry = entry.clone();
        if let Some(property) = objector {
            let event = monitor.spec().event_id(&entry.name).unwrap();
            assert!(monitor.decisive_events(property).refusable.contains(&event), "{entry} would not have waited");
            assert_eq!(with_record(&mut monitor, &entry, index, Monitor::refuse), Ok(objector));
            (entry.name, entry.arguments) = ("refused".into(), Vec::new());
        }
        feed(&mut monitor, &entry, index);
        admitted.push(entry);
    }
    monitor.finish();
    (monitor.findings(), admitted)
}

fn summaries<'a>(findings: impl Iterator<Item = &'a Violation>) -> Vec<String> {
    findings.map(summary).collect()
}

fn run(family: &'static Family) -> Result<(), Failed> {
    let mut refusals = 0;
    for seed in 0..family.seeds.min(20) * scale() {
        let mut generator = Generator::new(family, seed);
        let text = generator.spec();
        let Ok(plain) = language::load_text("generated.rv", &text, &[]) else { continue };
        let mut spec = plain.clone();
        let enforcement = language::reaction::Enforcement { result: None, errno: None };
        spec.properties.iter_mut().for_each(|property| property.reactions.enforcement = Some(enforcement));
        for trace in [generator.trace(), generator.trace()] {
            let Ok(monitor) = Monitor::new(&spec) else { break };
            let (findings, admitted) = enforced(monitor, &trace);
            let fault = |what| format!("seed {seed}\n{text}// trace: {}\n{what}", trace::written(&trace));
            refusals += compare(&plain, (&trace, &admitted), &findings).map_err(fault)?;
        }
    }
    assert!(refusals > 0, "nothing was refused");
    Ok(())
}

/// Returns how many violations were prevented.
fn compare(plain: &Spec, (trace, admitted): (&[Entry], &[Entry]), findings: &[Violation]) -> Result<usize, String> {
    let (prevented, others): (Vec<_>, Vec<_>) = findings.iter().partition(|found| found.kind == Kind::Prevented);
    let (mut own, mut expected) =
        (summaries(others.iter().copied()), summaries(violations_at_once(plain, admitted).iter()));
    own.sort();
    expected.sort();
    if own != expected {
        return Err(format!("what was admitted has {expected:?}, not {own:?}"));
    }
    for found in &prevented {
        let place = found.event_index.unwrap() as usize - 1;
        let attempt = [&admitted[..place], &trace[place..=place]].concat();
        let is_it = |it: &Violation| {
            (it.property, it.event_index, &it.bindings) == (found.property, found.event_index, &found.bindings)
        };
        if !violations_at_once(plain, &attempt).iter().any(is_it) {
            return Err(format!("{} would not have happened", summary(found)));
        }
    }
    // A deadline, or a failure that a new value only brings to light, is not the fault of the record that it comes at.
    let is_missed = |found: &&&Violation| {
        let property = &plain.properties[found.property];
        let is_declared = |index: u64| plain.event_id(&admitted[index as usize - 1].name).is_some_and(|id| id.0 > 1);
        let is_blamed = property.quantifiers.is_empty() || !matches!(property.body, Body::Assert(_));
        let is_plain = is_blamed && !property.is_timed() && property.assumption.is_none();
        is_plain
            && found.event_index.is_some_and(|index| index > 1 && is_declared(index))
            && found.witness.last().is_some_and(|last| Some(last.origin) == found.event_index)
    };
    others
        .iter()
        .find(is_missed)
        .map_or(Ok(prevented.len()), |found| Err(format!("{} was not prevented", summary(found))))
}
