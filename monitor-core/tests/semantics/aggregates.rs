//! Compares aggregates with a reference that goes through the whole trace again for each value.

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;
use language::value::Literal;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::Monitor;

use crate::differential::scale;
use crate::observation::{UNKNOWN_PAST, feed};
use crate::trace;

const VALUES: [i64; 3] = [0, 1, 2];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("aggregates/random", run)]
}

/// `a(x, n)` or `b(y, n)`. Its `n` is in quarters, so that sums of floats are exact.
#[derive(Clone, Copy)]
struct Event {
    is_a: bool,
    key: i64,
    n: f64,
    second: i64,
}

#[derive(Clone, Copy)]
struct Aggregate {
    statistic: &'static str,
    from: i64,
    to: Option<i64>,
    /// Whether it takes `a(x, n)`, and `b(y, n)`.
    takes: [bool; 2],
    /// Whether its patterns have `_` for `x` and `y`.
    is_of_all: bool,
    above: Option<f64>,
}

impl Aggregate {
    fn random(rng: &mut Rng) -> Self {
        let from = if rng.u8(..4) == 0 { rng.i64(1..3) } else { 0 };
        Self {
            statistic: rng.choice(["count", "sum", "min", "max", "mean"]).unwrap(),
            from,
            to: (rng.u8(..4) > 0).then(|| from + rng.i64(0..4)),
            takes: rng.choice([[true, false], [false, true], [true, true]]).unwrap(),
            is_of_all: rng.u8(..4) == 0,
            above: rng.bool().then(|| rng.i64(-1..2) as f64),
        }
    }

    fn value(&self, events: &[Event], binding: [i64; 2], now: i64) -> Option<f64> {
        let counts = |event: &&Event| {
            let side = usize::from(!event.is_a);
            self.takes[side]
                && (self.is_of_all || event.key == binding[side])
                && (self.from..=self.to.unwrap_or(i64::MAX)).contains(&(now - event.second))
                && self.above.is_none_or(|least| event.n > least)
        };
        let samples = Vec::from_iter(events.iter().filter(counts).map(|event| event.n));
        let (count, sum) = (samples.len() as f64, samples.iter().sum());
        match self.statistic {
            "count" => Some(count),
            "sum" => Some(sum),
            "min" => samples.into_iter().reduce(f64::min),
            "max" => samples.into_iter().reduce(f64::max),
            _ => (count > 0.0).then(|| sum / count),
        }
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let condition = self.above.map_or(String::new(), |least| format!(" and n > {least}"));
        let sources = if self.is_of_all { ["a(_, n)", "b(_, n)"] } else { ["a(x, n)", "b(y, n)"] };
        let sources = sources.into_iter().zip(self.takes).filter(|&(_, is_taken)| is_taken);
        let sources = Vec::from_iter(sources.map(|(pattern, _)| format!("{pattern}{condition}"))).join(" or ");
        let (to, sample) = (self.to.map_or("..".into(), |to| format!("{to}s")), self.statistic != "count");
        write!(f, "{}[{}s, {to}]({}{sources})", self.statistic, self.from, if sample { "n . " } else { "" })
    }
}

/// The index of a record, and the values of `x` and `y`.
type Violations = BTreeSet<(u64, [i64; 2])>;

type Answers = Vec<([i64; 2], Option<f64>)>;

/// Those of the invariant, of the machine, and the answers that have both values.
fn monitored(spec: &str, trace: &str) -> ([Violations; 2], Answers) {
    let mut monitor = Monitor::from_text(spec).unwrap_or_else(|error| panic!("{error}"));
    trace::parse(trace).iter().zip(1..).for_each(|(entry, index)| feed(&mut monitor, entry, index));
    monitor.finish();
    let number = |value: &Literal| value.to_string().parse::<f64>().ok();
    let mut violations = <[Violations; 2]>::default();
    for violation in monitor.violations() {
        let binding = [0, 1].map(|slot| number(&violation.bindings[slot].value).unwrap() as i64);
        violations[violation.property].insert((violation.event_index.unwrap(), binding));
    }
    let answers = monitor.answers().into_iter().filter(|answer| answer.bindings.len() == 2).map(|answer| {
        ([0, 1].map(|slot| number(&answer.bindings[slot].value).unwrap() as i64), number(&answer.values[0].value))
    });
    (violations, answers.collect())
}

struct Case {
    aggregate: Aggregate,
    bound: f64,
    spec: String,
    events: Vec<Event>,
}

impl Case {
    fn random(rng: &mut Rng) -> Self {
        let (aggregate, bound) = (Aggregate::random(rng), rng.i64(0..4) as f64);
        let clauses = format!("for each x, y  let v = {aggregate}  alphabet a(x, _), b(y, _)");
        let spec = format!(
            "event a(x, n) event b(y, n)
             property invariant {{ {clauses}  assert always v <= {bound} }}
             property machine {{ {clauses}  skip state s {{ a(x, _) if v > {bound} -> error }} }}
             property query {{ {clauses}  answer v }}"
        );
        // Every value appears first, so that no violation waits for one.
        let mut events = Vec::from_iter((0..6).map(|at| Event { is_a: at < 3, key: at % 3, n: -9.0, second: 0 }));
        let mut second = 0;
        events.extend((0..30).map(|_| {
            second += rng.choice([0, 0, 0, 1, 1, 5]).unwrap();
            Event { is_a: rng.bool(), key: rng.i64(0..3), n: rng.i64(-8..16) as f64 / 4.0, second }
        }));
        Self { aggregate, bound, spec, events }
    }
}

fn written(event: &Event) -> String {
    format!("{}({},{})@{} ", if event.is_a { "a" } else { "b" }, event.key, event.n, event.second)
}

/// A spec and a trace.
pub fn case(rng: &mut Rng) -> (String, Vec<trace::Entry>) {
    let Case { spec, events, .. } = Case::random(rng);
    (spec, trace::parse(&String::from_iter(events.iter().map(written))))
}

fn run() -> Result<(), Failed> {
    let (mut failures, mut late_failures, mut answered) = (0, 0, 0);
    for seed in 0..200 * scale() {
        let mut rng = Rng::with_seed(seed);
        let Case { aggregate, bound, spec, events } = Case::random(&mut rng);
        let (trace, second) = (String::from_iter(events.iter().map(written)), events[events.len() - 1].second);

        let mut expected = <[Violations; 2]>::default();
        for binding in VALUES.into_iter().flat_map(|x| VALUES.map(|y| [x, y])) {
            let complete = 4 + binding[1] as u64;
            let bad = (1..).zip(&events).filter(|&(index, event)| {
                let side = usize::from(!event.is_a);
                (event.key == binding[side] || aggregate.is_of_all && aggregate.takes[side])
                    && aggregate.value(&events[..index], binding, event.second).is_some_and(|value| value > bound)
            });
            let at = |(index, _): (usize, _)| ((index as u64).max(complete), binding);
            expected[0].extend(bad.clone().map(at));
            expected[1].extend({ bad }.find(|(_, event)| event.is_a && event.key == binding[0]).map(at));
        }
        let context = format!("seed {seed}\n{spec}\n{trace}");
        let (found, answers) = monitored(&spec, &trace);
        assert_eq!(found, expected, "{context}");
        for &(binding, value) in &answers {
            assert_eq!(value, aggregate.value(&events, binding, second), "{binding:?} in {context}");
        }

        let (hidden, rest) = events.split_at(rng.usize(6..20));
        let cut = format!("{UNKNOWN_PAST}() ").repeat(hidden.len()) + &String::from_iter(rest.iter().map(written));
        let ([invariant, machine], _) = monitored(&spec, &cut);
        let has_failed =
            |(index, binding): &(u64, _), all: &Violations| all.iter().any(|it| it.0 <= *index && it.1 == *binding);
        assert!(invariant.iter().all(|own| has_failed(own, &expected[0])), "{context}\n{cut}");
        assert!(machine.iter().all(|own| has_failed(own, &expected[1])), "{context}\n{cut}");
        (failures, answered) = (failures + found[1].len(), answered + answers.len());
        late_failures += invariant.len().min(machine.len());
    }
    assert!(failures > 100 && late_failures > 100 && answered > 100, "{failures} {late_failures} {answered}");
    Ok(())
}
