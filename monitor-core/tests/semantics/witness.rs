//! Whether the evidence that comes with a violation is true to the trace.

use language::formula::{Formula, Interval};
use language::property::{Body, Property, Semantics};
use language::spec::EventId;
use language::value::Literal;
use rvtrace_monitor_core::{Violation, Witnessed};

use crate::observation::summary;
use crate::reference::Timing;
use crate::reference::run::{END, Record};
use crate::reference::slicing::{Key, Slicing};
use crate::reference::value::canonical;

pub fn check(property: &Property, slicing: &Slicing<'_>, key: &Key, violation: &Violation) -> Result<(), String> {
    let binding = slicing.binding(key);
    let so_far = slicing.run.records.iter().filter(|record| record.index <= violation.event_index.unwrap_or(END));
    let mut slice = so_far.filter(|record| record.event.is_in_slice(property, &binding));
    if let Some(stray) = violation.witness.iter().find(|witnessed| !slice.any(|record| is_of(witnessed, record))) {
        return Err(format!("the witness of {} has {stray:?} out of its slice or order", summary(violation)));
    }
    if !are_outer_values_to_blame(property, slicing, key, violation) {
        return Err(format!("the formula holds for the values of {}", summary(violation)));
    }
    Ok(())
}

fn is_of(witnessed: &Witnessed, record: &Record) -> bool {
    let mut arguments = witnessed.arguments.iter().zip(&record.event.arguments);
    let is_ordinary = ![EventId::STARTUP, EventId::SHUTDOWN].contains(&witnessed.event);
    Some(witnessed.event) == record.event.id
        && witnessed.origin == if is_ordinary { record.index } else { 0 }
        && witnessed.arguments.len() == record.event.arguments.len()
        && arguments.all(|(shown, real)| shown.as_ref().is_none_or(|shown| canonical(shown) == *real))
        && (!is_ordinary || witnessed.time.is_none_or(|time| time.0 == record.time))
        && witnessed.thread.is_none_or(|thread| Literal::Integer(thread.into()) == record.event.thread)
}

/// The formula must also fail with its outer `forall`s narrowed to the values that the violation names.
fn are_outer_values_to_blame(property: &Property, slicing: &Slicing<'_>, key: &Key, violation: &Violation) -> bool {
    let Body::Assert(formula) = &property.body else { return true };
    let (outer, named) = (formula.outer_variables(), &violation.bindings[key.len()..]);
    let is_plain = property.semantics == Semantics::Anticipatory && property.assumption.is_none();
    if !is_plain || outer.is_empty() || named.len() != outer.len() || key.len() < property.quantifiers.len() {
        return true;
    }
    let mut values = slicing.binding(key);
    outer.iter().zip(named).for_each(|(variable, binding)| values[variable.0] = Some(canonical(&binding.value)));
    slicing.with_slice(key, Timing::Latest, |slice| {
        !slice.truth(&without_outer_foralls(formula), &slice.steps(slicing.run.end()), 0, i64::MAX, &values).holds()
    })
}

fn without_outer_foralls(formula: &Formula) -> Formula {
    match formula {
        Formula::Forall(_, inner) => without_outer_foralls(inner),
        Formula::Always(Interval::ANY, inner) => Formula::Always(Interval::ANY, without_outer_foralls(inner).into()),
        _ => formula.clone(),
    }
}
