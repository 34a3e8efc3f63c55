//! Compares the shards of a check with the whole: their findings, with order and witnesses, answers and verdicts.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use language::spec::Spec;
use language::value::Literal;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::shard::{Shard, in_order, joint_verdicts};
use rvtrace_monitor_core::{Answer, Monitor, Verdict, Violation};

use crate::cases::files_under;
use crate::differential::scale;
use crate::generate::{FAMILIES, Family, Generator};
use crate::observation::{UNKNOWN_PAST, feed};
use crate::trace::{self, Entry};

const EVENTS: &str = "event a(p)  event b(p)  event c(p, q)  event n(p, size: u32)  event f()\n";

/// Bodies, and whether they are split.
const KINDS: [(&str, bool); 17] = [
    ("for each x  match (a(x); b(x))*", true),
    ("for each thread  match (a(_); b(_))*", true),
    ("for each x, y  never c(x, y); a(x); b(y)", true),
    ("for each x  never a(x); f(); b(x)", true),
    ("for each x  assert always (a(x) implies eventually[0, 1s] b(x))", true),
    ("for each x  assert always (forall y . c(x, y) implies once a(x))", true),
    ("for each x  never a(x); a(x)  on violation reset", true),
    ("for each x  let total = sum[0, 2s](s . n(x, s))  assert always total < 5", true),
    ("for each x  let total = sum(s . c(x, s))  assert always total < 5", false),
    ("for each x  let all = count(f()), own = count(a(x))  assert always own <= all", false),
    ("for each x  let own = count(a(x))  answer own", false),
    ("for each x  never c(x, _); c(_, x)", false),
    ("for each x  assert eventually b(x)  alphabet a(x)", false),
    ("for each x  never a(x); b(x)  assuming always not f()", false),
    ("for each x  global var seen = 0  state s { a(x) if seen < 2 do seen += 1 -> s }", false),
    ("for some x  match a(x); b(x)", false),
    ("assert always (forall x . b(x) implies once a(x))", false),
];

pub fn trials() -> Vec<Trial> {
    let trial = |family: &'static Family| Trial::test(format!("shards/{}", family.name), move || generated(family));
    let others = [Trial::test("shards/kinds", kinds), Trial::test("shards/cases", cases)];
    FAMILIES.iter().map(trial).chain(others).collect()
}

fn generated(family: &'static Family) -> Result<(), Failed> {
    for seed in 0..family.seeds.min(30) * scale() {
        let (mut generator, mut rng) = (Generator::new(family, seed), Rng::with_seed(seed));
        let text = generator.spec();
        let Ok(spec) = language::load_text("generated.rv", &text, &[]) else { continue };
        // One that is judged whole has nothing to tell that `kinds` and `cases` do not.
        if !Monitor::new(&spec).is_ok_and(|monitor| (0..spec.properties.len()).any(|it| monitor.is_split(it))) {
            continue;
        }
        for round in 0..4 {
            let mut trace = generator.trace();
            // Times must not go back.
            if trace.first().is_some_and(|first| first.time.is_none()) {
                trace.extend(generator.trace().into_iter().chain(generator.trace()));
            }
            if round == 0 && !trace.is_empty() {
                let place = rng.usize(..trace.len());
                (trace[place].name, trace[place].arguments) = (UNKNOWN_PAST.into(), Vec::new());
            }
            if round == 1 {
                trace.iter_mut().flat_map(|entry| &mut entry.arguments).for_each(lengthen);
            }
            compare(&spec, &trace, rng.u32(2..=4)).map_err(|fault| format!("seed {seed}\n{text}{fault}"))?;
        }
    }
    Ok(())
}

/// Each monitor numbers its long values in its own way, which must not show.
fn lengthen(value: &mut Literal) {
    if let Literal::Integer(number) = value {
        *value = Literal::Text(format!("{number}_is_a_long_name"));
    }
}

/// All in one spec, on traces with enough values to fill every shard.
fn kinds() -> Result<(), Failed> {
    let properties = KINDS.iter().enumerate().map(|(index, (body, _))| format!("property p{index} {{ {body} }}\n"));
    let spec = language::load_text("kinds.rv", &(EVENTS.to_owned() + &String::from_iter(properties)), &[])?;
    let monitor = Monitor::new(&spec)?;
    KINDS.iter().enumerate().for_each(|(index, (body, is))| assert_eq!(monitor.is_split(index), *is, "{body}"));
    for seed in 0..4 * scale() {
        let mut rng = Rng::with_seed(seed);
        let record = |step: u32| {
            let [p, q] =
                [(); 2].map(|()| ["", "a_name_that_is_long_"][rng.usize(..2)].to_owned() + &rng.u8(..6).to_string());
            let event = match rng.u8(..100) {
                0 => "shutdown()".into(),
                1..6 => "f()".into(),
                6..30 => format!("a({p})"),
                30..55 => format!("b({p})"),
                55..80 => format!("c({p},{q})"),
                _ => format!("n({p},{})", rng.u8(..5)),
            };
            format!("{event}@{}#{}/{} ", step / 8, rng.u8(..5), rng.u8(..2))
        };
        let trace = trace::parse(&String::from_iter((0..300).map(record)));
        compare(&spec, &trace, 2 + seed as u32 % 4).map_err(|fault| format!("seed {seed}\n{fault}"))?;
        let has_findings = |shard| !Outcome::of(&spec, &trace, [shard].into_iter()).findings.concat().is_empty();
        assert!(Shard::WHOLE.divided(2).all(has_findings), "one shard of two has all the findings");
    }
    Ok(())
}

/// These have rules, intervals, emitted events and `.qtl` files too. Each is given the first of its traces.
fn cases() -> Result<(), Failed> {
    for path in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")) {
        let source = fs::read_to_string(&path)?;
        let Ok(spec) = language::load_text(&path.file_name().unwrap().to_string_lossy(), &source, &[]) else {
            continue;
        };
        let trace = source.lines().find_map(|line| line.strip_prefix("// ")?.split_once("=>")?.0.split_once(':'));
        if let Some((_, trace)) = trace.filter(|_| Monitor::new(&spec).is_ok()) {
            compare(&spec, &trace::parse(trace), 2).map_err(|fault| format!("{}\n{fault}", path.display()))?;
        }
    }
    Ok(())
}

/// What some shards say together: in the middle of a trace, before its end and after it.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    findings: Vec<Vec<Violation>>,
    answers: Vec<Vec<Answer>>,
    verdicts: Vec<BTreeMap<usize, Option<Verdict>>>,
}

impl Outcome {
    fn of(spec: &Spec, trace: &[Entry], shards: impl Iterator<Item = Shard>) -> Self {
        let mut monitors = Vec::from_iter(shards.map(|shard| {
            let mut monitor = Monitor::new(spec).expect("the spec was accepted before");
            monitor.confine_to(shard);
            monitor
        }));
        let mut outcome = Self::default();
        for (entry, index) in trace.iter().zip(1..) {
            monitors.iter_mut().for_each(|monitor| feed(monitor, entry, index));
            if index as usize == trace.len() / 2 {
                outcome.ask(&mut monitors);
            }
        }
        outcome.ask(&mut monitors);
        monitors.iter_mut().for_each(Monitor::finish);
        outcome.ask(&mut monitors);
        outcome
    }

    fn ask(&mut self, monitors: &mut [Monitor]) {
        self.findings.push(in_order(monitors.iter_mut().flat_map(Monitor::placed_findings).collect()));
        let mut answers = Vec::from_iter(monitors.iter_mut().flat_map(Monitor::answers));
        answers.sort_by_key(|answer| answer.property);
        self.answers.push(answers);
        self.verdicts.push(joint_verdicts(monitors.iter_mut().flat_map(Monitor::shard_verdicts)));
    }
}

fn compare(spec: &Spec, trace: &[Entry], count: u32) -> Result<(), String> {
    // As text, since NaN is not equal to itself.
    let [whole, joint] = [1, count].map(|count| format!("{:?}", Outcome::of(spec, trace, Shard::WHOLE.divided(count))));
    let pairs = whole.split("Violation").zip(joint.split("Violation"));
    match { pairs }.find(|(one, other)| one != other) {
        None if whole == joint => Ok(()),
        first => {
            Err(format!("// trace: {}\nthe whole and {count} shards first differ in {first:#?}", trace::written(trace)))
        }
    }
}
