//! Whether what the monitor says of a trace is what the reference evaluators allow.

use language::formula::{Formula, Interval};
use language::property::{Body, Property, Quantifier, Semantics};
use language::spec::{EventId, Spec};
use rvtrace_monitor_core::{Verdict, Violation};

use crate::generate::FILLER;
use crate::observation::{self, Observation, summary};
use crate::reference::Timing::{self, Earliest, Latest};
use crate::reference::run::{END, Run};
use crate::reference::slice::Fate;
use crate::reference::slicing::{Key, Slicing, Status};
use crate::reference::value::canonical;
use crate::trace::Entry;
use crate::witness;

/// Too few continuations can make an open verdict look settled, so a disagreement is tried again with more.
pub const HORIZONS: [usize; 3] = [40, 1_500, 60_000];

/// The index of a violation, and whether it is of the body or the assumption.
type Report = (u64, Fate);

pub fn check(spec: &Spec, trace: &[Entry], observation: &Observation) -> Result<(), String> {
    check_within(spec, trace, observation, &HORIZONS)
}

pub fn check_within(spec: &Spec, trace: &[Entry], observation: &Observation, horizons: &[usize]) -> Result<(), String> {
    check_delivery(spec, trace, observation)?;
    for (number, property) in spec.properties.iter().enumerate().filter(|(_, property)| property.name != FILLER) {
        // These have a reference of their own, in `aggregates`.
        if !property.lets.is_empty() {
            continue;
        }
        let runs = Run::all(spec, property, trace);
        let attempt = |&horizon| {
            let slicings: Vec<_> = runs.iter().map(|run| Slicing::new(spec, property, run, horizon)).collect();
            check_violations(property, &slicings, observation.violations_of(number).collect())?;
            check_verdicts(property, &slicings, observation.verdicts.iter().map(|all| all[number]).collect())
        };
        let result = match horizons.split_last().expect("there is a horizon") {
            (_, shorter) if shorter.iter().any(|horizon| attempt(horizon).is_ok()) => Ok(()),
            (longest, _) => attempt(longest),
        };
        result.map_err(|fault| format!("{}: {fault}", property.name))?;
    }
    Ok(())
}

/// A violation comes out with the record that it names, and asking for it early changes nothing.
fn check_delivery(spec: &Spec, trace: &[Entry], observation: &Observation) -> Result<(), String> {
    let mut deliveries = observation.violations.iter().zip(&observation.delivered);
    if let Some((violation, fed)) =
        deliveries.find(|(violation, fed)| violation.event_index != **fed && !trace.is_empty())
    {
        return Err(format!("{} came out after record {fed:?}", summary(violation)));
    }
    let [stepwise, batched] =
        [&observation.violations, &observation::violations_at_once(spec, trace)].map(|violations| {
            let mut all: Vec<_> = violations.iter().map(|violation| (violation.property, summary(violation))).collect();
            all.sort();
            all
        });
    if stepwise == batched { Ok(()) } else { Err(format!("in batches the violations are {batched:?}")) }
}

fn check_violations(property: &Property, slicings: &[Slicing<'_>], mut left: Vec<&Violation>) -> Result<(), String> {
    let leading = property.quantifiers.iter().take_while(|&&quantifier| quantifier == Quantifier::Each).count();
    for slicing in slicings {
        for key in slicing.keys(leading) {
            let values: Vec<_> = slicing.binding(&key).into_iter().flatten().collect();
            let is_own = |violation: &mut &Violation| {
                let bound = violation.bindings.iter().take(leading).map(|binding| canonical(&binding.value));
                violation.process == slicing.run.process && bound.eq(values.iter().cloned())
            };
            let own: Vec<_> = left.extract_if(.., is_own).collect();
            let report = |violation: &&Violation| {
                let fate = if violation.severity == property.severity { Fate::Fails } else { Fate::OutOfModel };
                (violation.event_index.unwrap_or(END), fate)
            };
            let found = comparable(property, own.iter().map(report).collect());
            let expected = |timing| comparable(property, reports(property, slicing, &key, timing));
            let latest = expected(Latest);
            if found != latest
                && !is_early_but_right(&found, &expected(Earliest), &latest)
                && !foresees_another(property, &found, &latest)
            {
                let (process, earliest) = (slicing.run.process, expected(Earliest));
                let fault = format!(
                    "for {values:?} in process {process:?} found {found:?}, not {latest:?} or as early as {earliest:?}"
                );
                return Err(fault.replace(&END.to_string(), "end"));
            }
            own.iter().try_for_each(|violation| witness::check(property, slicing, &key, violation))?;
        }
    }
    left.first().map_or(Ok(()), |violation| Err(format!("{} is of no binding", summary(violation))))
}

fn reports(property: &Property, slicing: &Slicing<'_>, key: &Key, timing: Timing) -> Vec<Report> {
    let index = |moment: usize| slicing.run.records[moment.max(slicing.arrival(key))].index;
    if key.len() < property.quantifiers.len() {
        let first = (0..=slicing.run.end()).find(|&moment| slicing.status(key, moment, timing).settled == Some(false));
        return Vec::from_iter(first.map(|moment| (index(moment), Fate::Fails)));
    }
    let history = slicing.history(key, timing);
    match history.settled {
        None | Some((Fate::Holds, _)) => Vec::new(),
        Some((Fate::OutOfModel, moment)) => vec![(index(moment), Fate::OutOfModel)],
        Some((Fate::Fails, first)) => {
            let later = history.bad.iter().copied().filter(|&moment| moment > first);
            [first].into_iter().chain(later).map(|moment| (index(moment), Fate::Fails)).collect()
        }
    }
}

/// Leaves out the repeated violations that the language does not fix.
fn comparable(property: &Property, mut reports: Vec<Report>) -> Vec<Report> {
    let (repeats, looks_ahead, has_forall) = match &property.body {
        Body::Assert(formula) => {
            let has_forall = formula.any(&|inner| matches!(inner, Formula::Forall(..)));
            match formula {
                Formula::Always(Interval::ANY, inner) => (true, inner.looks_ahead(), has_forall),
                _ => (false, false, has_forall),
            }
        }
        Body::Grammar(grammar) => (!grammar.is_wanted, false, false),
        body => (matches!(body, Body::Never(_)), false, false),
    };
    // Under `strong` an `always` fails at the end, which may or may not count apart from a bad `shutdown`.
    reports
        .dedup_by(|one, other| one == other && (has_forall || one.0 == END && property.semantics == Semantics::Strong));
    if repeats
        && (looks_ahead || property.assumption.is_some())
        && property.quantifiers.iter().all(|&one| one == Quantifier::Each)
    {
        reports.truncate(1);
    }
    reports
}

fn is_early_but_right(found: &[Report], earliest: &[Report], latest: &[Report]) -> bool {
    let (Some((first, rest)), Some(certain), Some(due)) = (found.split_first(), earliest.first(), latest.first())
    else {
        return found == earliest;
    };
    let later = earliest[1..].iter().filter(|report| report.0 > first.0);
    found == earliest || first.1 == certain.1 && (certain.0..=due.0).contains(&first.0) && rest.iter().eq(later)
}

/// Where a slice is sure to go on, an `always` that has failed may once more foresee a bad event.
fn foresees_another(property: &Property, found: &[Report], latest: &[Report]) -> bool {
    let goes_on = matches!(property.semantics, Semantics::Ltl3 | Semantics::RvLtl)
        || property.alphabet.iter().any(|pattern| pattern.event == EventId::SHUTDOWN);
    let is_extra = |place: usize| found[place].0 != END && [&found[..place], &found[place + 1..]].concat() == latest;
    matches!(&property.body, Body::Assert(formula @ Formula::Always(Interval::ANY, _)) if formula.is_propositional())
        && goes_on
        && (1..found.len()).any(is_extra)
}

fn check_verdicts(property: &Property, slicings: &[Slicing<'_>], found: Vec<Verdict>) -> Result<(), String> {
    for (index, &verdict) in (0..found.len() as u64 - 1).chain([END]).zip(&found) {
        let expected = |timing| expected_verdict(property, slicings, index, timing);
        if verdict != expected(Latest) && verdict != expected(Earliest) {
            let when = if index == END { "the end".to_owned() } else { format!("record {index}") };
            return Err(format!("after {when} it is {verdict}, not {} or {}", expected(Latest), expected(Earliest)));
        }
    }
    Ok(())
}

/// The worst verdict of the processes that have begun.
fn expected_verdict(property: &Property, slicings: &[Slicing<'_>], index: u64, timing: Timing) -> Verdict {
    use Verdict::{False, Inconclusive, OutOfModel, PresumablyFalse, PresumablyTrue, True};
    let of_process = |slicing: &Slicing<'_>| {
        let moment = slicing.run.moment(index)?;
        let Status { settled, leaning } = slicing.status(&Vec::new(), moment, timing);
        let expects_processes = timing == Latest && index != END && slicing.run.process.is_some();
        Some(match (property.semantics, leaning) {
            _ if settled == Some(false) => False,
            _ if slicing.is_out_of_model(moment, timing) => OutOfModel,
            _ if settled == Some(true) && !expects_processes => True,
            (Semantics::Ltl3, _) => Inconclusive,
            (Semantics::Fltl | Semantics::Weak | Semantics::Strong, true) => True,
            (Semantics::Fltl | Semantics::Weak | Semantics::Strong, false) => False,
            (_, true) => PresumablyTrue,
            (_, false) => PresumablyFalse,
        })
    };
    let verdicts: Vec<_> = slicings.iter().filter_map(of_process).collect();
    [False, OutOfModel, PresumablyFalse, Inconclusive, PresumablyTrue]
        .into_iter()
        .find(|worst| verdicts.contains(worst))
        .unwrap_or(True)
}
