//! The rows of DejaVu's logs: no header, values that are equal only if their text is, and perhaps a time at the end.

use std::collections::BTreeSet;

use language::formula::{Comparison, Formula, Term};
use language::property::{Argument, Body, Property};
use language::spec::{EventId, Spec};
use monitor_core::Time;

use crate::trace::batch::{Records, Stamps};
use crate::trace::error::excerpt;
use crate::trace::names::Names;
use crate::trace::number::Comma;
use crate::trace::{Fault, value};

const NAMING: &str = "the last field of a row is its time if the name of the log has `.timed.`, as in `run.timed.csv`";

pub struct Log {
    /// The latest time so far, if its rows have any.
    clock: Option<Time>,
    /// By event: for each parameter, whether its values are ordered. `None` if no property names the event.
    ordered: Vec<Option<Vec<bool>>>,
}

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Parameter { event: usize, position: usize },
    Variable { property: usize, variable: usize },
}

impl Log {
    pub fn new(spec: &Spec) -> Result<Self, Fault> {
        if let Some(timed) = spec.properties.iter().find(|property| property.is_timed() && !spec.counts_ticks) {
            return Err(Fault::new(format!("`{}` has a time bound, but this log has no times", timed.name), NAMING));
        }
        let (holders, mut ordered) = (ordered_holders(spec), vec![None; spec.events.len()]);
        for pattern in spec.properties.iter().flat_map(Property::named_patterns) {
            let is_ordered = |position| holders.contains(&Holder::Parameter { event: pattern.event.0, position });
            ordered[pattern.event.0] = Some((0..pattern.arguments.len()).map(is_ordered).collect());
        }
        Ok(Self { clock: spec.counts_ticks.then_some(Time(i64::MIN)), ordered })
    }

    /// Reads the fields after a row's name. Returns the event that the record is of.
    #[inline(always)]
    pub fn row<'t>(
        &mut self,
        (id, line): (Option<EventId>, u64),
        mut fields: &[&'t str],
        names: &mut Names,
        records: &mut Records<'t>,
    ) -> Result<Option<EventId>, Fault> {
        let (spec, mut time) = (names.spec, None);
        if self.clock.is_some() {
            let last = filled(fields).saturating_sub(1);
            let text = fields.get(last).copied().unwrap_or_default();
            (time, fields) = (Some(Time(text.parse().map_err(|_| no_time(text))?)), &fields[..last]);
        }
        let named = id.and_then(|id| Some((&spec.events[id.0], self.ordered[id.0].as_ref()?)));
        if let Some((event, ordered)) = named {
            if fields.len() != ordered.len() && !(filled(fields)..fields.len()).contains(&ordered.len()) {
                let found = if fields.len() < ordered.len() { fields.len() } else { filled(fields) };
                return Err(Fault::arity(event, found, &format!("; {NAMING}")));
            }
            for (index, ((parameter, field), &is_ordered)) in
                event.parameters.iter().zip(fields).zip(ordered).enumerate()
            {
                records.arguments.push(match parameter.ty {
                    Some(ty) => {
                        value::typed(field, ty, Comma::Unlikely).map_err(|it| it.in_argument(field, event, index))?
                    }
                    None => value::of_dejavu(field, is_ordered),
                });
            }
        }
        if time.is_some() {
            // DejaVu accepts a time that goes back, and its own examples have one.
            if time < self.clock {
                names.census.first_step_back.get_or_insert(line);
            }
            self.clock = self.clock.max(time);
            records.stamps.push(Stamps { time: self.clock, ..Stamps::default() });
        }
        Ok(named.and(id))
    }
}

/// How many fields there are, without the empty ones at the end.
fn filled(fields: &[&str]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

#[cold]
fn no_time(text: &str) -> Fault {
    Fault::new(format!("the row ends with `{}`, which is not a time in whole numbers", excerpt(text)), NAMING)
}

/// The variables that are ordered, and all that may have to equal them.
fn ordered_holders(spec: &Spec) -> BTreeSet<Holder> {
    let (mut ordered, mut links) = (BTreeSet::new(), Vec::new());
    for (index, property) in spec.properties.iter().enumerate() {
        let holder = |variable| Holder::Variable { property: index, variable };
        let of_term = |term: &Term| term.variables().pop().map(|id| holder(id.0));
        for pattern in &property.alphabet {
            for (position, argument) in pattern.arguments.iter().enumerate() {
                if let Argument::Variable(id) = argument {
                    links.push((holder(id.0), Holder::Parameter { event: pattern.event.0, position }));
                }
            }
        }
        let Body::Assert(formula) = &property.body else { continue };
        let mut pending = Vec::from_iter(property.recursions.iter().map(|recursion| &recursion.body).chain([formula]));
        while let Some(formula) = pending.pop() {
            pending.extend(formula.operands());
            match formula {
                Formula::Compare(Comparison::Equal, left, right) => links.extend(of_term(left).zip(of_term(right))),
                Formula::Compare(_, left, right) => ordered.extend(of_term(left).into_iter().chain(of_term(right))),
                Formula::Recursive(_, id, arguments) => {
                    let pairs = arguments.iter().zip(&property.recursions[id.0].parameters);
                    links.extend(pairs.filter_map(|(argument, own)| Some((of_term(argument)?, holder(own.0)))));
                }
                _ => {}
            }
        }
    }
    while let Some(&(one, other)) = links.iter().find(|(one, other)| ordered.contains(one) != ordered.contains(other)) {
        ordered.extend([one, other]);
    }
    ordered
}
