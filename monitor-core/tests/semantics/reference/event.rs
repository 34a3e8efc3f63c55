//! Events, and which patterns they match.

use language::property::{Argument, Pattern, Property};
use language::spec::{EventId, Spec};
use language::value::{Literal, Type};

use super::value::{canonical, distinct, fresh, product};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// `None` if the spec does not declare it.
    pub id: Option<EventId>,
    pub arguments: Vec<Literal>,
    pub thread: Literal,
}

/// An event of a slice, or of a continuation.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub event: &'a Event,
    pub time: i64,
}

pub static STARTUP: Event = Event { id: Some(EventId::STARTUP), arguments: Vec::new(), thread: Literal::Null };
pub static SHUTDOWN: Event = Event { id: Some(EventId::SHUTDOWN), arguments: Vec::new(), thread: Literal::Null };

impl Event {
    /// A variable with no value matches anything.
    pub fn matches(&self, pattern: &Pattern, values: &[Option<Literal>]) -> bool {
        let fits = |variable: usize, value| values[variable].as_ref().is_none_or(|bound| bound == value);
        self.id == Some(pattern.event)
            && pattern.thread.is_none_or(|variable| fits(variable.0, &self.thread))
            && pattern.arguments.iter().zip(&self.arguments).all(|(argument, value)| match argument {
                Argument::Any => true,
                Argument::Literal(literal) => canonical(literal) == *value,
                Argument::Variable(variable) => fits(variable.0, value),
            })
    }

    pub fn is_in_slice(&self, property: &Property, binding: &[Option<Literal>]) -> bool {
        property.alphabet.iter().any(|pattern| self.matches(pattern, binding))
    }

    /// Each variable of the pattern with the value at its place, whether the event matches or not.
    pub fn values_for(&self, pattern: &Pattern) -> Vec<(usize, &Literal)> {
        let places = pattern.arguments.iter().zip(&self.arguments);
        let named = places.filter_map(|(argument, value)| match argument {
            Argument::Variable(variable) => Some((variable.0, value)),
            _ => None,
        });
        named.chain(pattern.thread.map(|variable| (variable.0, &self.thread))).collect()
    }

    pub fn is_ordinary(&self) -> bool {
        *self != STARTUP && *self != SHUTDOWN
    }
}

/// The events that a slice could hold. Where a pattern leaves an argument open, it is one of `others` or a new value.
pub fn possible(spec: &Spec, property: &Property, binding: &[Option<Literal>], others: &[Literal]) -> Vec<Event> {
    let mut events = Vec::new();
    for pattern in &property.alphabet {
        let choices = |(argument, parameter): (&Argument, &language::spec::Parameter)| match argument {
            Argument::Literal(literal) => vec![canonical(literal)],
            Argument::Variable(variable) if binding[variable.0].is_some() => {
                Vec::from_iter(binding[variable.0].clone())
            }
            _ if parameter.ty == Some(Type::Bool) => vec![Literal::Bool(false), Literal::Bool(true)],
            _ => others.iter().cloned().chain([fresh("argument")]).collect(),
        };
        let choices: Vec<_> =
            pattern.arguments.iter().zip(&spec.events[pattern.event.0].parameters).map(choices).collect();
        let thread = pattern.thread.and_then(|variable| binding[variable.0].clone()).unwrap_or(Literal::Null);
        let event = |arguments| Event { id: Some(pattern.event), arguments, thread: thread.clone() };
        events.extend(product(&choices).into_iter().map(event));
    }
    distinct(events)
}

/// One of the events for each set of patterns that some of them match.
pub fn one_of_each_kind<'a>(events: &'a [Event], property: &Property, binding: &[Option<Literal>]) -> Vec<&'a Event> {
    let mut kinds = std::collections::BTreeSet::<Vec<bool>>::new();
    let kind = |event: &Event| property.alphabet.iter().map(|pattern| event.matches(pattern, binding)).collect();
    events.iter().filter(|event| kinds.insert(kind(event))).collect()
}

/// The first `count` sequences of the letters, shortest first.
pub fn words<T: Copy>(letters: Vec<T>, count: usize) -> impl Iterator<Item = Vec<T>> {
    const LONGEST: usize = 16;
    let count = if letters.is_empty() { 1 } else { count };
    let spell = move |mut number: usize| {
        let mut word = Vec::new();
        while number > 0 {
            word.push(letters[(number - 1) % letters.len()]);
            number = (number - 1) / letters.len();
        }
        word
    };
    (0..count).map(spell).take_while(|word| word.len() <= LONGEST)
}
