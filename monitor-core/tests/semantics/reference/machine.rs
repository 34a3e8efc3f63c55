//! State machines.

use std::collections::BTreeSet;

use language::formula::{Formula, Term};
use language::property::{Machine, Property, Role, Target, Transition, VariableId};
use language::value::Literal;

use super::event::{Event, SHUTDOWN};
use super::value::{Values, canonical, compare, compute};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    State(usize),
    Succeeded,
    Failed,
    /// It read a variable that was not bound, or assigned something that has no value.
    Erred,
}

impl From<&Target> for Place {
    fn from(target: &Target) -> Self {
        match target {
            Target::State(state) => Self::State(state.0),
            Target::Ok => Self::Succeeded,
            Target::Error(_) => Self::Failed,
        }
    }
}

/// The machine of one slice.
#[derive(Clone)]
pub struct Instance<'a> {
    property: &'a Property,
    machine: &'a Machine,
    binding: &'a Values,
    store: Values,
    pub place: Place,
}

pub struct Unbound;

/// The first values of the local and global variables.
pub fn initial(property: &Property) -> Values {
    let first =
        |role: &Role| if let Role::Local(value) | Role::Global(value) = role { Some(canonical(value)) } else { None };
    property.variables.iter().map(|variable| first(&variable.role)).collect()
}

impl<'a> Instance<'a> {
    pub fn new(property: &'a Property, machine: &'a Machine, binding: &'a Values) -> Self {
        let store = binding.iter().cloned().zip(initial(property)).map(|(bound, first)| bound.or(first)).collect();
        Self { property, machine, binding, store, place: Place::State(0) }
    }

    fn is_global(&self, variable: usize) -> bool {
        matches!(self.property.variables[variable].role, Role::Global(_))
    }

    fn candidates(&self, state: usize, event: &Event) -> impl Iterator<Item = &'a Transition> {
        let applies =
            |transition: &&Transition| event.matches(&self.property.alphabet[transition.pattern.0], self.binding);
        self.machine.states[state].transitions.iter().filter(applies)
    }

    fn without_transition(&self, state: usize) -> Place {
        if self.machine.states[state].skips { Place::State(state) } else { Place::Failed }
    }

    /// Takes an event of its slice.
    pub fn step(&mut self, event: &Event, globals: &mut Values, may_write: bool) {
        if let Place::State(state) = self.place {
            self.place = self.leave(state, event, globals, may_write).unwrap_or(Place::Erred);
        }
    }

    fn leave(&mut self, state: usize, event: &Event, globals: &mut Values, may_write: bool) -> Result<Place, Unbound> {
        for transition in self.candidates(state, event).collect::<Vec<_>>() {
            let current =
                |variable| if self.is_global(variable) { &globals[variable] } else { &self.store[variable] }.clone();
            let mut store: Values = (0..self.store.len()).map(current).collect();
            for (variable, value) in event.values_for(&self.property.alphabet[transition.pattern.0]) {
                store[variable] = Some(value.clone());
            }
            if !transition.guard.as_ref().map_or(Ok(true), |guard| condition(guard, &store))? {
                continue;
            }
            for (VariableId(variable), term) in &transition.actions {
                let value = Some(evaluate(term, &store)?.ok_or(Unbound)?);
                if !self.is_global(*variable) {
                    store[*variable] = value;
                } else if may_write {
                    (store[*variable], globals[*variable]) = (value.clone(), value);
                }
            }
            self.store = store;
            return Ok(Place::from(&transition.target));
        }
        Ok(self.without_transition(state))
    }

    pub fn accepts(&self, place: Place) -> bool {
        if let Place::State(state) = place { !self.machine.states[state].is_pending } else { place == Place::Succeeded }
    }

    /// Where an event can lead if every guard can go either way.
    pub fn successors(&self, places: &BTreeSet<Place>, event: &Event) -> BTreeSet<Place> {
        let mut reached = BTreeSet::new();
        for &place in places {
            let Place::State(state) = place else {
                reached.insert(place);
                continue;
            };
            let is_taken = self.candidates(state, event).any(|transition| {
                reached.insert(Place::from(&transition.target));
                reached.extend(self.can_err(transition).then_some(Place::Erred));
                transition.guard.is_none()
            });
            reached.extend((!is_taken).then(|| self.without_transition(state)));
        }
        reached
    }

    fn can_err(&self, transition: &Transition) -> bool {
        transition.guard.is_some() || !transition.actions.is_empty()
    }

    /// Whether it can still end well, given the events that its slice could hold.
    pub fn can_succeed(&self, possible: &[Event]) -> bool {
        let mut places = BTreeSet::from([self.place]);
        for _ in &self.machine.states {
            for event in possible.iter().filter(|event| event.is_ordinary()) {
                places.extend(self.successors(&places, event));
            }
        }
        if possible.contains(&SHUTDOWN) {
            places = self.successors(&places, &SHUTDOWN);
        }
        places.into_iter().any(|place| self.accepts(place))
    }
}

pub fn condition(guard: &Formula, store: &Values) -> Result<bool, Unbound> {
    match guard {
        Formula::Constant(truth) => Ok(*truth),
        Formula::Not(inner) => Ok(!condition(inner, store)?),
        Formula::And(operands) => operands.iter().try_fold(true, |all, operand| Ok(all && condition(operand, store)?)),
        Formula::Or(operands) => operands.iter().try_fold(false, |any, operand| Ok(any || condition(operand, store)?)),
        Formula::Compare(comparison, left, right) => {
            Ok(compare(*comparison, evaluate(left, store)?.as_ref(), evaluate(right, store)?.as_ref()))
        }
        _ => unreachable!("no guard has {guard:?}"),
    }
}

pub fn evaluate(term: &Term, store: &Values) -> Result<Option<Literal>, Unbound> {
    Ok(match term {
        Term::Literal(literal) => Some(canonical(literal)),
        Term::Variable(variable) => Some(store[variable.0].clone().ok_or(Unbound)?),
        Term::Arithmetic(operation, left, right) => evaluate(left, store)?
            .zip(evaluate(right, store)?)
            .and_then(|(left, right)| compute(*operation, &left, &right)),
        Term::Truth(inner) => Some(Literal::Bool(condition(inner, store)?)),
        Term::Count(..) | Term::Call(..) => unreachable!("no machine under test has {term:?}"),
    })
}
