//! The rows of DejaVu's logs: no header, values that are equal only if their text is, and perhaps a time at the end.

use std::collections::BTreeSet;

use language::formula::{Comparison, Formula, Term};
use language::property::{Argument, Body, Pattern, Property};
use language::spec::{EventId, Spec};
use language::value::Literal;
use monitor_core::{Time, Value};

use crate::trace::batch::{Records, Stamps};
use crate::trace::error::excerpt;
use crate::trace::names::Names;
use crate::trace::number::Comma;
use crate::trace::{Fault, value};

const NAMING: &str = "the last field of a row is its time if the name of the log has `.timed.`, as in `run.timed.csv`";

pub struct Log {
    /// The latest time so far, if its rows have any.
    clock: Option<Time>,
    /// By event, one for each parameter. `None` if no property names the event.
    columns: Vec<Option<Vec<Column>>>,
    /// The strings that the properties match or compare values with.
    texts: BTreeSet<String>,
}

/// How the properties take the values of a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Text,
    Ordered,
    /// Some order them and some match their text, so each must mean the same both ways.
    Both,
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
        let (of_all, mut columns) = (ordered_holders(&spec.properties), vec![None; spec.events.len()]);
        for property in &spec.properties {
            let own = ordered_holders(std::slice::from_ref(property));
            for Pattern { event: EventId(event), arguments, .. } in property.named_patterns() {
                let all = columns[*event].get_or_insert_with(|| vec![Column::Text; arguments.len()]);
                for (position, (column, argument)) in all.iter_mut().zip(arguments).enumerate() {
                    let holder = Holder::Parameter { event: *event, position };
                    if of_all.contains(&holder) && *column != Column::Both {
                        let is_agreed = own.contains(&holder) || *argument == Argument::Any;
                        *column = if is_agreed { Column::Ordered } else { Column::Both };
                    }
                }
            }
        }
        Ok(Self { clock: spec.counts_ticks.then_some(Time(i64::MIN)), columns, texts: texts(spec) })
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
        let named = id.and_then(|id| Some((&spec.events[id.0], self.columns[id.0].as_ref()?)));
        if let Some((event, columns)) = named {
            if fields.len() != columns.len() && !(filled(fields)..fields.len()).contains(&columns.len()) {
                let found = if fields.len() < columns.len() { fields.len() } else { filled(fields) };
                return Err(Fault::arity(event, found, &format!("; {NAMING}")));
            }
            for (index, ((parameter, field), &column)) in event.parameters.iter().zip(fields).zip(columns).enumerate() {
                records.arguments.push(match parameter.ty {
                    Some(ty) => {
                        value::typed(field, ty, Comma::Unlikely).map_err(|it| it.in_argument(field, event, index))?
                    }
                    None if column == Column::Both => plain(field, &self.texts)?,
                    None => value::of_dejavu(field, column == Column::Ordered),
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

/// A value that equals only those with the same text, even if it is ordered.
fn plain<'t>(text: &'t str, texts: &BTreeSet<String>) -> Result<Value<'t>, Fault> {
    match (value::of_dejavu(text, true), value::of_dejavu(text, false)) {
        (Value::Text(_), as_text) | (_, as_text @ (Value::Signed(_) | Value::Unsigned(_))) => Ok(as_text),
        (Value::Float(number), _) if number.fract() != 0.0 && number.to_string() == text && !texts.contains(text) => {
            Ok(Value::Float(number))
        }
        _ => Err(Fault::new(
            format!(
                "`{}` is a number to a property that orders it, but other text to one that does not",
                excerpt(text)
            ),
            "check those properties apart, or write numbers plainly: `7`, and not `007`",
        )),
    }
}

#[cold]
fn no_time(text: &str) -> Fault {
    Fault::new(format!("the row ends with `{}`, which is not a time in whole numbers", excerpt(text)), NAMING)
}

/// All the parts of a property's formula and rules.
fn formulas(property: &Property) -> impl Iterator<Item = &Formula> {
    let own = if let Body::Assert(formula) = &property.body { Some(formula) } else { None };
    let mut pending = Vec::from_iter(property.recursions.iter().map(|recursion| &recursion.body).chain(own));
    std::iter::from_fn(move || pending.pop().inspect(|formula| pending.extend(formula.operands())))
}

fn texts(spec: &Spec) -> BTreeSet<String> {
    let arguments = spec.properties.iter().flat_map(|property| &property.alphabet).flat_map(|it| &it.arguments);
    let matched = arguments.filter_map(|it| if let Argument::Literal(literal) = it { Some(literal) } else { None });
    let compared = spec.properties.iter().flat_map(formulas).filter_map(|formula| match formula {
        Formula::Compare(_, Term::Literal(literal), _) | Formula::Compare(_, _, Term::Literal(literal)) => {
            Some(literal)
        }
        _ => None,
    });
    matched
        .chain(compared)
        .filter_map(|it| if let Literal::Text(text) = it { Some(text.clone()) } else { None })
        .collect()
}

/// The variables that are ordered, and all that may have to equal them.
fn ordered_holders(properties: &[Property]) -> BTreeSet<Holder> {
    let (mut ordered, mut links) = (BTreeSet::new(), Vec::new());
    for (index, property) in properties.iter().enumerate() {
        let holder = |variable| Holder::Variable { property: index, variable };
        let of_term = |term: &Term| term.variables().pop().map(|id| holder(id.0));
        for pattern in &property.alphabet {
            for (position, argument) in pattern.arguments.iter().enumerate() {
                if let Argument::Variable(id) = argument {
                    links.push((holder(id.0), Holder::Parameter { event: pattern.event.0, position }));
                }
            }
        }
        for formula in formulas(property) {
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
