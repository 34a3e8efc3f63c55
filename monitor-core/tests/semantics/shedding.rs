//! Sheds one holder at random points of seeded traces. That may hide a violation but must never invent one, and what
//! does not depend on the holder must come out as it does in the whole run.

use fastrand::Rng;
use language::reaction::Enforcement;
use language::spec::{EventId, Spec};
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::{Answer, BlindSpot, Derived, Holder, Monitor, Verdict, Violation};

use crate::differential::scale;
use crate::generate::{FAMILIES, Family, Generator};
use crate::observation::{feed, summary, with_record};
use crate::trace::{self, Entry};
use crate::{aggregates, intervals, rules};

const SEEDS: u64 = 60;
/// A property that is never the one to be shed.
const BYSTANDER: &str = "property bystander { for each x never a(x); a(x) }";

type Case = fn(&mut Rng) -> (String, Vec<Entry>);

pub fn trials() -> Vec<Trial> {
    let of_family = |family: &'static Family| {
        let case = move |random: &mut Rng| {
            let mut generator = Generator::new(family, random.u64(..));
            (generator.spec() + BYSTANDER, generator.trace())
        };
        Trial::test(format!("shedding/{}", family.name), move || run(family.seeds.max(SEEDS), case))
    };
    let others: [(_, Case); 3] =
        [("rules", rules::case), ("intervals", intervals::case), ("aggregates", aggregates::case)];
    let others = others.map(|(name, case)| Trial::test(format!("shedding/{name}"), move || run(SEEDS, case)));
    FAMILIES.iter().filter(|family| family.name != "distant_events").map(of_family).chain(others).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Prepare,
    Shed,
    /// These two happen in the whole run too.
    UnknownPast,
    Gap,
}

struct Outcome {
    violations: Vec<Violation>,
    derived: Vec<Derived>,
    answers: Vec<Answer>,
    verdicts: Vec<Option<Verdict>>,
    /// By record, whether `enforce` objected to it.
    objections: Vec<bool>,
    /// How many records came before the first shedding.
    first_shed: Option<u64>,
}

fn run(seeds: u64, case: impl Fn(&mut Rng) -> (String, Vec<Entry>)) -> Result<(), Failed> {
    let (mut sheddings, mut found_after) = (0, 0);
    for seed in 0..seeds * scale() {
        let random = &mut Rng::with_seed(seed);
        let (text, trace) = case(random);
        let Ok(mut spec) = language::load_text("generated.rv", &text, &[]) else { continue };
        let properties = spec.properties.iter().enumerate().filter(|(_, it)| it.name != "bystander");
        let holders = properties.map(|(index, _)| Holder::Property(index));
        let holders = Vec::from_iter(holders.chain(spec.intervals.iter().map(|it| Holder::Interval(it.event))));
        let holder = holders[random.usize(..holders.len())];
        if let (Holder::Property(index), 0) = (holder, random.u8(..5)) {
            spec.properties[index].reactions.enforcement = Some(Enforcement { result: None, errno: None });
        }
        let step = |random: &mut Rng| match random.u8(..20) {
            0 => Step::UnknownPast,
            1 => Step::Gap,
            2..10 => Step::Prepare,
            _ => Step::Shed,
        };
        let steps = Vec::from_iter((0..random.usize(1..5)).map(|_| (random.usize(..=trace.len()), step(random))));
        let Some(whole) = observe(&spec, &trace, &steps, None) else { continue };
        let shed = observe(&spec, &trace, &steps, Some(holder)).expect("it was accepted before");
        compare(&spec, holder, &whole, &shed).map_err(|fault| {
            format!("seed {seed}\n{text}\n// trace: {}\n// {holder:?}: {steps:?}\n{fault}", trace::written(&trace))
        })?;
        let Some(first) = shed.first_shed else { continue };
        let own = shed.violations.iter().filter(|it| holder == Holder::Property(it.property));
        let made = shed.derived.iter().filter(|it| holder == Holder::Interval(it.event)).map(|it| Some(it.index));
        found_after += own.map(|it| it.event_index).chain(made).filter(|it| it.is_none_or(|it| it > first)).count();
        sheddings += 1;
    }
    assert!(sheddings >= seeds / 4 && found_after > 0, "{sheddings} sheddings, and {found_after} findings after them");
    Ok(())
}

/// `None` if the spec is refused.
fn observe(spec: &Spec, trace: &[Entry], steps: &[(usize, Step)], holder: Option<Holder>) -> Option<Outcome> {
    let (mut monitor, mut objections, mut first_shed) = (Monitor::new(spec).ok()?, Vec::new(), None);
    monitor.keep_derived();
    for position in 0..=trace.len() {
        let process = trace.get(position).and_then(|entry| entry.process);
        for &(_, step) in steps.iter().filter(|&&(at, _)| at == position) {
            match (step, holder) {
                (Step::UnknownPast, _) => monitor.allow_for(&BlindSpot::UnknownPast { process }),
                (Step::Gap, _) => monitor.allow_for(&BlindSpot::Gap { process }),
                (Step::Prepare, Some(Holder::Property(index))) => monitor.prepare_to_shed(index),
                (Step::Shed, Some(holder)) => monitor.shed(holder),
                _ => {}
            }
        }
        first_shed = first_shed.or(monitor.sheddings().first().map(|_| position as u64));
        let Some(entry) = trace.get(position) else { break };
        if spec.properties.iter().any(|property| property.reactions.enforcement.is_some()) {
            objections.push(with_record(&mut monitor, entry, position as u64, Monitor::objector).unwrap().is_some());
        }
        feed(&mut monitor, entry, position as u64);
    }
    monitor.finish();
    let (violations, derived, answers) = (monitor.violations(), monitor.derived(), monitor.answers());
    Some(Outcome { violations, derived, answers, verdicts: monitor.sure_verdicts(), objections, first_shed })
}

fn compare(spec: &Spec, holder: Holder, whole: &Outcome, shed: &Outcome) -> Result<(), String> {
    let spoilt: Vec<EventId> = match holder {
        Holder::Property(index) => spec.properties[index].emitted().into_iter().collect(),
        Holder::Interval(event) => vec![event],
    };
    let check = |holds: bool, fault: &dyn Fn() -> String| if holds { Ok(()) } else { Err(fault()) };
    for made in &shed.derived {
        check(whole.derived.contains(made), &|| format!("it derives {made:?}"))?;
    }
    for (index, property) in spec.properties.iter().enumerate() {
        let [all, own] = [whole, shed].map(|it| Vec::from_iter(it.violations.iter().filter(|it| it.property == index)));
        let [full, answers] =
            [whole, shed].map(|it| Vec::from_iter(it.answers.iter().filter(|it| it.property == index)));
        let (verdict, name) = (shed.verdicts[index], &property.name);
        let upstream = spec.dependencies().upstream(property.events().collect());
        let depends = spoilt.iter().any(|&event| upstream.contains(&event) || property.events().any(|it| it == event));
        let Some(first) = shed.first_shed.filter(|_| depends || holder == Holder::Property(index)) else {
            check((&own, &answers, verdict) == (&all, &full, whole.verdicts[index]), &|| {
                format!("`{name}` has changed")
            })?;
            continue;
        };
        for found in &own {
            check(all.iter().any(|real| confirms(real, found)), &|| format!("`{name}` has {}", summary(found)))?;
        }
        for earlier in all.iter().filter(|it| it.event_index.is_some_and(|index| index <= first && first > 0)) {
            check(own.contains(earlier), &|| format!("`{name}` has lost {}", summary(earlier)))?;
        }
        let is_false = verdict == Some(Verdict::False) && whole.verdicts[index] == verdict;
        check(verdict.is_none() || is_false, &|| format!("`{name}` is {verdict:?}"))?;
        let has_failed = !own.is_empty() && property.assumption.is_none();
        check(is_false || !has_failed, &|| format!("`{name}` has a violation, but is {verdict:?}"))?;
        check(answers.iter().all(|it| it.is_partial || full.contains(it)), &|| {
            format!("`{name}` answers {answers:?}")
        })?;
    }
    // A binding that has failed may fail again once that is forgotten, so only the first objection must be the whole run's.
    let first = |it: &Outcome| it.objections.iter().position(|&objects| objects);
    let has_failed_by =
        |at: usize| whole.violations.iter().any(|it| it.event_index.is_some_and(|it| it <= at as u64 + 1));
    let is_real = |at| first(whole).is_some_and(|real| real <= at) || has_failed_by(at);
    check(first(shed).is_none_or(is_real), &|| format!("it objects as in {:?}", shed.objections))
}

/// Whether the whole run has the same binding fail by then.
fn confirms(real: &Violation, found: &Violation) -> bool {
    let agrees = |own: &rvtrace_monitor_core::Binding| {
        !["x", "y", "z", "thread"].contains(&own.name.as_str())
            || real.bindings.iter().all(|its| its.name != own.name || its.value == own.value)
    };
    real.process == found.process
        && real.event_index.unwrap_or(u64::MAX) <= found.event_index.unwrap_or(u64::MAX)
        && found.bindings.iter().all(agrees)
}
