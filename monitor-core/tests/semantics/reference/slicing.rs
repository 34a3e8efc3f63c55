//! `for each`, `for some` and `for at least`, over the whole product of the values seen.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use language::formula::Formula;
use language::property::{Argument, Body, Machine, Property, Quantifier, Role, Semantics};
use language::spec::Spec;
use language::value::Literal;

use super::event::{self, Event, SHUTDOWN};
use super::machine::{self, Instance, Place};
use super::run::{Moment, Run};
use super::slice::{Fate, History, Slice};
use super::value::{Values, canonical, distinct, fresh, product};
use super::{Timing, formula};

/// Values for the first quantified variables, as indices into [`Slicing::universe`].
pub type Key = Vec<usize>;

const NEVER: Moment = Moment::MAX;

#[derive(Clone, Copy)]
pub struct Status {
    pub settled: Option<bool>,
    /// Whether it would hold if the trace ended here.
    pub leaning: bool,
}

/// One property on one run.
pub struct Slicing<'a> {
    spec: &'a Spec,
    property: &'a Property,
    pub run: &'a Run,
    horizon: usize,
    literals: Vec<Literal>,
    /// Every value in the run or the property, and a new one for each variable.
    universe: Vec<Literal>,
    /// The values of each quantified variable, oldest first, with the moments that bring them.
    domains: Vec<Vec<(usize, Moment)>>,
    histories: RefCell<HashMap<(Key, Timing), Rc<History>>>,
}

impl<'a> Slicing<'a> {
    pub fn new(spec: &'a Spec, property: &'a Property, run: &'a Run, horizon: usize) -> Self {
        let arguments = property.alphabet.iter().flat_map(|pattern| &pattern.arguments);
        let matched = arguments
            .filter_map(|argument| if let Argument::Literal(value) = argument { Some(canonical(value)) } else { None });
        let carried = distinct(run.records.iter().flat_map(|record| record.event.arguments.clone()));
        let assertion = if let Body::Assert(body) = &property.body { Some(body) } else { None };
        let bodies = assertion.into_iter().chain(property.recursions.iter().map(|recursion| &recursion.body));
        let compared = bodies.flat_map(|body| formula::named_values(body, &carried));
        let literals = distinct(matched.chain(compared));
        let variables = 0..property.quantifiers.len();
        let domains: Vec<_> = variables.clone().map(|variable| run.domain(property, variable)).collect();
        let seen = domains.iter().flatten().map(|(value, _)| value);

        let unseen = variables.map(|variable| fresh(format!("unseen {variable}")));
        let universe = distinct(seen.chain(&carried).chain(&literals).cloned().chain(unseen));
        let numbered =
            |(value, moment): &(Literal, Moment)| (universe.iter().position(|known| known == value).unwrap(), *moment);
        let domains = domains.iter().map(|domain| domain.iter().map(numbered).collect()).collect();
        Self { spec, property, run, horizon, literals, universe, domains, histories: RefCell::default() }
    }

    pub fn binding(&self, key: &[usize]) -> Values {
        (0..self.property.variables.len())
            .map(|variable| key.get(variable).map(|&value| self.universe[value].clone()))
            .collect()
    }

    /// Every binding of the first `count` variables to values that the run has.
    pub fn keys(&self, count: usize) -> Vec<Key> {
        let values = |domain: &Vec<(usize, Moment)>| domain.iter().map(|&(value, _)| value).collect();
        product(&self.domains[..count].iter().map(values).collect::<Vec<_>>())
    }

    fn arrival_of(&self, variable: usize, value: usize) -> Moment {
        self.domains[variable].iter().find(|(known, _)| *known == value).map_or(NEVER, |&(_, moment)| moment)
    }

    /// The moment that brings a binding's last value.
    pub fn arrival(&self, key: &[usize]) -> Moment {
        key.iter().enumerate().map(|(variable, &value)| self.arrival_of(variable, value)).max().unwrap_or(0)
    }

    fn possible(&self, binding: &Values) -> Vec<Event> {
        if matches!(&self.property.body, Body::Assert(body) if body.any(&|inner| matches!(inner, Formula::Compare(..) | Formula::Forall(..) | Formula::Exists(..) | Formula::Recursive(..))))
        {
            return event::possible(self.spec, self.property, binding, &self.universe);
        }
        let named = distinct(binding.iter().flatten().chain(&self.literals).cloned());
        let events = event::possible(self.spec, self.property, binding, &named);
        event::one_of_each_kind(&events, self.property, binding).into_iter().cloned().collect()
    }

    /// Steps the machine of a binding, and those that share a `global var` with it.
    fn places(&self, machine: &Machine, key: &Key) -> Vec<(Place, Place)> {
        let shares = self.property.variables.iter().any(|variable| matches!(variable.role, Role::Global(_)));
        let others = if shares { self.keys(key.len()) } else { Vec::new() };
        let mut keys = distinct(others.into_iter().chain([key.clone()]));
        keys.sort_by_key(|key| self.arrival(key));
        let own = keys.iter().position(|other| other == key).unwrap();
        let bindings: Vec<_> = keys.iter().map(|key| self.binding(key)).collect();
        let possible: Vec<_> = bindings.iter().map(|binding| self.possible(binding)).collect();
        let step = |(instances, globals): &mut (Vec<Instance<'_>>, Values), event: &Event, moment: Moment| {
            for (number, instance) in instances.iter_mut().enumerate() {
                if event.is_in_slice(self.property, &bindings[number]) {
                    // Failure is final, and a slice has failed as soon as it cannot succeed.
                    if shares && moment > 0 && !instance.can_succeed(&possible[number]) {
                        instance.place = Place::Failed;
                    }
                    instance.step(event, globals, self.arrival(&keys[number]) <= moment);
                }
            }
        };
        let instances = bindings.iter().map(|binding| Instance::new(self.property, machine, binding)).collect();
        let mut state = (instances, machine::initial(self.property));
        let after = |(moment, record): (Moment, &super::run::Record)| {
            step(&mut state, &record.event, moment);
            let mut ended = state.clone();
            if moment < self.run.end() {
                step(&mut ended, &SHUTDOWN, moment);
            }
            (state.0[own].place, ended.0[own].place)
        };
        self.run.records.iter().enumerate().map(after).collect()
    }

    pub fn with_slice<T>(&self, key: &Key, timing: Timing, task: impl FnOnce(&Slice<'_>) -> T) -> T {
        let Self { property, run, horizon, ref literals, .. } = *self;
        let binding = &self.binding(key);
        let places = &if let Body::Machine(machine) = &property.body { self.places(machine, key) } else { Vec::new() };
        task(&Slice { property, run, binding, possible: &self.possible(binding), literals, places, timing, horizon })
    }

    pub fn history(&self, key: &Key, timing: Timing) -> Rc<History> {
        let mut histories = self.histories.borrow_mut();
        let compute = || self.with_slice(key, timing, |slice| slice.history().into());
        histories.entry((key.clone(), timing)).or_insert_with(compute).clone()
    }

    /// What is known of the quantifiers and body that are left once the first variables have these values.
    pub fn status(&self, key: &Key, moment: Moment, timing: Timing) -> Status {
        let variable = key.len();
        let Some(&quantifier) = self.property.quantifiers.get(variable) else {
            let history = self.history(key, timing);
            let fate = history.settled.filter(|&(_, since)| since <= moment).map(|(fate, _)| fate);
            return match fate {
                Some(Fate::OutOfModel) => Status { settled: None, leaning: true },
                Some(fate) => Status { settled: Some(fate == Fate::Holds), leaning: fate == Fate::Holds },
                None => Status { settled: None, leaning: history.leaning[moment] },
            };
        };
        let status = |value| self.status(&[key.as_slice(), &[value]].concat(), moment, timing);
        let (seen, unseen): (Vec<_>, Vec<_>) =
            (0..self.universe.len()).partition(|&value| self.arrival_of(variable, value) <= moment);
        let seen: Vec<_> = seen.into_iter().map(status).collect();
        let holds = |good: usize, all: usize| match quantifier {
            Quantifier::Each => good == all,
            Quantifier::Some => good > 0,
            Quantifier::AtLeast(millionths) => good * 1_000_000 >= all * millionths as usize,
        };
        let count = |test: fn(&Status) -> bool| seen.iter().filter(|status| test(status)).count();
        let are_unseen = |result| {
            moment == self.run.end() && self.property.semantics != Semantics::Ltl3
                || timing == Timing::Earliest && unseen.iter().all(|&value| status(value).settled == Some(result))
        };
        const MANY: usize = 1 << 30;
        let (fewest, most, all) =
            (count(|one| one.settled == Some(true)), count(|one| one.settled != Some(false)), seen.len());
        let must_hold = holds(fewest, all) && (holds(fewest, all + MANY) || are_unseen(true));
        let must_fail = !holds(most, all)
            && (quantifier == Quantifier::AtLeast(1_000_000) || !holds(most + MANY, all + MANY) || are_unseen(false));
        Status { settled: (must_hold || must_fail).then_some(must_hold), leaning: holds(count(|one| one.leaning), all) }
    }

    pub fn is_out_of_model(&self, moment: Moment, timing: Timing) -> bool {
        let is_out =
            |key: &Key| matches!(self.history(key, timing).settled, Some((Fate::OutOfModel, since)) if since <= moment);
        self.property.assumption.is_some()
            && self.keys(self.property.quantifiers.len()).iter().any(|key| self.arrival(key) <= moment && is_out(key))
    }
}
