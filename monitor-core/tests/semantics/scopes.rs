//! Compares each pattern of `specs/scopes.rv`, in each scope, with a reference that cuts the trace into its stretches.

use fastrand::Rng;
use language::property::Body;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::{Monitor, Record, Value};

const LIBRARY: &str = include_str!("../../../specs/scopes.rv");
/// Each argument is a proposition, so that one event can be several of them.
const EVENTS: &str = "event e(open: bool, close: bool, a: bool, b: bool, c: bool)
    def open = e(true, ..)  def close = e(_, true, ..)
    def a = e(_, _, true, ..)  def b = e(_, _, _, true, _)  def c = e(_, _, _, _, true)";

/// One bit for each proposition.
type Event = u8;
const OPEN: Event = 1;
const CLOSE: Event = 2;
const A: Event = 4;
const B: Event = 8;
const C: Event = 16;

type Cut = fn(&[Event]) -> Vec<&[Event]>;
type Holds = fn(&[Event]) -> bool;

const SCOPES: [(&str, Cut); 5] = [
    ("globally", |trace| vec![trace]),
    ("before(close)", |trace| Vec::from_iter(places(trace, CLOSE).next().map(|end| &trace[..end]))),
    ("after(open)", |trace| Vec::from_iter(places(trace, OPEN).next().map(|start| &trace[start..]))),
    ("after_until(open, close)", |trace| opened(trace.split(|event| event & CLOSE != 0))),
    ("between(open, close)", |trace| opened(trace.rsplit(|event| event & CLOSE != 0).skip(1))),
];

const PATTERNS: [(&str, Holds); 11] = [
    ("absent(a", |part| places(part, A).count() == 0),
    ("throughout(a", |part| places(part, A).count() == part.len()),
    ("occurs(a", |part| places(part, A).count() > 0),
    ("at_most_once(a", |part| places(part, A).count() <= 1),
    ("at_most_twice(a", |part| places(part, A).count() <= 2),
    ("precedes(a, b", |part| places(part, B).all(|b| places(part, A).any(|a| a <= b))),
    ("chain_precedes(a, b, c", |part| places(part, C).all(|c| chains(part, A, B).any(|(_, b)| b <= c))),
    ("precedes_chain(a, b, c", |part| chains(part, B, C).all(|(b, _)| places(part, A).any(|a| a <= b))),
    ("leads_to(a, b", |part| places(part, A).all(|a| places(part, B).any(|b| a <= b))),
    ("chain_leads_to(a, b, c", |part| {
        chains(part, A, B).all(|(a, _)| places(part, B).any(|b| a < b && places(part, C).any(|c| b <= c)))
    }),
    ("leads_to_chain(a, b, c", |part| places(part, A).all(|a| chains(part, B, C).any(|(b, _)| a <= b))),
];

fn places(part: &[Event], wanted: Event) -> impl Iterator<Item = usize> {
    (0..part.len()).filter(move |&place| part[place] & wanted != 0)
}

fn chains(part: &[Event], first: Event, second: Event) -> impl Iterator<Item = (usize, usize)> {
    places(part, first)
        .flat_map(move |one| places(part, second).filter(move |&other| one < other).map(move |other| (one, other)))
}

/// Each part from its first opening on.
fn opened<'t>(parts: impl Iterator<Item = &'t [Event]>) -> Vec<&'t [Event]> {
    parts.filter_map(|part| Some(&part[places(part, OPEN).next()?..])).collect()
}

pub fn trials() -> Vec<Trial> {
    SCOPES.into_iter().map(|(scope, cut)| Trial::test(format!("scopes/{scope}"), move || run(scope, cut))).collect()
}

/// All short ones whose events are one proposition each, and some longer ones whose events are any number.
fn traces() -> Vec<Vec<Event>> {
    let short = (0..=4).flat_map(|length| {
        (0..5_u32.pow(length))
            .map(move |number| (0..length).map(|digit| 1 << (number / 5_u32.pow(digit) % 5)).collect())
    });
    let mut rng = Rng::with_seed(1);
    let mut event = move || rng.u8(..32) & rng.u8(..32) & if rng.bool() { !CLOSE } else { Event::MAX };
    short.chain((0..700).map(|number| (0..2 + number % 10).map(|_| event()).collect())).collect()
}

fn run(scope: &str, cut: Cut) -> Result<(), Failed> {
    let properties = PATTERNS
        .iter()
        .enumerate()
        .map(|(index, (pattern, _))| format!("property p{index} {{ assert {pattern}, {scope})  alphabet e(..) }}\n"));
    let mut monitor = Monitor::from_text(&format!("{LIBRARY}\n{EVENTS}\n{}", String::from_iter(properties)))?;
    for property in &monitor.spec().properties {
        assert!(matches!(&property.body, Body::Assert(formula) if formula.is_propositional()));
    }
    let [startup, e, shutdown] = ["startup", "e", "shutdown"].map(|name| monitor.spec().event_id(name));
    for (trace, process) in traces().into_iter().zip(1..) {
        let record = |event| Record { event, process: Some(process), ..Record::default() };
        monitor.feed(&record(startup))?;
        for event in &trace {
            let arguments = &[OPEN, CLOSE, A, B, C].map(|bit| Value::Bool(event & bit != 0));
            monitor.feed(&Record { arguments, ..record(e) })?;
        }
        monitor.feed(&record(shutdown))?;
        let violations = monitor.violations();
        for (index, (pattern, holds)) in PATTERNS.into_iter().enumerate() {
            let has_held = violations.iter().all(|violation| violation.property != index);
            assert_eq!(has_held, cut(&trace).into_iter().all(holds), "{pattern}, {scope}) on {trace:?}");
        }
    }
    Ok(())
}
