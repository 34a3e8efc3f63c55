//! Rules, on a list of facts that is searched from end to end.

use language::formula::Term;
use language::property::{Argument, Body, Property, Quantifier};
use language::rules::{FactPattern, Rule, Rules};
use language::spec::{EventId, Spec};
use language::value::Literal;

use super::machine::{condition, evaluate};
use super::value::{Values, canonical, distinct};
use crate::trace::Entry;

type Fact = (usize, Vec<Literal>);
type Event = (EventId, Vec<Literal>);

/// Of a trace of one process, whose values are whole numbers.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// In order, each with the index of its record.
    pub derived: Vec<(u64, Event)>,
    /// Sorted: the property, the index, and the values of the variables that have one.
    pub violations: Vec<(usize, Option<u64>, String)>,
}

#[derive(Default)]
struct Store {
    facts: Vec<Fact>,
    /// The values of the first variable.
    seen: Vec<Literal>,
    failures: Vec<(Option<u64>, Values)>,
}

/// Every property has rules, and one that is not under `for each` alone has one quantifier.
pub fn run(spec: &Spec, trace: &[Entry]) -> Outcome {
    let (mut stores, mut outcome) =
        (Vec::from_iter(spec.properties.iter().map(|_| Store::default())), Outcome::default());
    let seconds = |entry: &Entry| canonical(&Literal::Float(entry.time.unwrap_or(0) as f64 / 1e9));
    let records = trace
        .iter()
        .zip(1..)
        .map(|(it, index)| ((spec.event_id(&it.name).unwrap(), it.arguments.clone()), Some(index)));
    let times = trace.iter().take(1).chain(trace).chain(trace.last()).map(seconds);
    let all = [((EventId::STARTUP, Vec::new()), Some(1))].into_iter().chain(records);
    for ((record, index), time) in all.chain([((EventId::SHUTDOWN, Vec::new()), None)]).zip(times) {
        let mut queue = vec![record];
        while !queue.is_empty() {
            let event = queue.remove(0);
            let steps =
                spec.properties.iter().zip(&mut stores).flat_map(|(it, store)| store.step(it, &event, &time, index));
            let mut emitted = Vec::from_iter(steps);
            let number = |value: &Literal| value.to_string().parse::<i64>().unwrap();
            emitted.sort_by_key(|(rank, (id, values))| {
                (*rank, &spec.events[id.0].name, Vec::from_iter(values.iter().map(number)))
            });
            for event in distinct(emitted.into_iter().map(|(_, event)| event)) {
                outcome.derived.push((index.unwrap(), event.clone()));
                queue.push(event);
            }
        }
    }
    for (number, (property, store)) in spec.properties.iter().zip(stores).enumerate() {
        let shown = |values: Values| format!("{:?}", Vec::from_iter(values.into_iter().flatten()));
        outcome
            .violations
            .extend(store.end(property).into_iter().map(|(index, values)| (number, index, shown(values))));
    }
    outcome.violations.sort();
    outcome
}

fn rules(property: &Property) -> &Rules {
    let Body::Rules(rules) = &property.body else { panic!("`{}` has no rules", property.name) };
    rules
}

impl Store {
    /// Returns what is emitted, each with its place in its rule.
    fn step(&mut self, property: &Property, event: &Event, time: &Literal, index: Option<u64>) -> Vec<(usize, Event)> {
        let (before, mut added, mut emitted) = (self.facts.clone(), Vec::new(), Vec::new());
        for rule in &rules(property).rules {
            let Some(mut values) = matched(property, rule, event) else { continue };
            self.seen.extend(values.first().cloned().flatten());
            rule.time.iter().for_each(|variable| values[variable.0] = Some(time.clone()));
            let join = |ways: Vec<Values>, pattern| {
                Vec::from_iter(
                    ways.iter().flat_map(|way| before.iter().filter_map(move |it| unified(pattern, it, way))),
                )
            };
            for way in distinct(rule.present.iter().fold(vec![values], join)) {
                let fits = |patterns: &[FactPattern], fact| patterns.iter().any(|it| unified(it, fact, &way).is_some());
                let holds = |guard| condition(guard, &way).is_ok_and(|holds| holds);
                if before.iter().any(|fact| fits(&rule.absent, fact)) || !rule.conditions.iter().all(holds) {
                    continue;
                }
                let value = |term: &Term| evaluate(term, &way).ok().flatten().expect("it has a value");
                self.facts.retain(|fact| !rule.removes.iter().any(|it| unified(it, fact, &way).is_some()));
                added.extend(rule.adds.iter().map(|it| (it.fact, it.arguments.iter().flatten().map(value).collect())));
                emitted.extend(
                    rule.emits.iter().map(|it| (it.event, it.arguments.iter().map(value).collect())).enumerate(),
                );
                self.failures.extend(rule.is_error.then(|| (index, way.clone())));
            }
        }
        self.facts = distinct(self.facts.drain(..).chain(added));
        emitted
    }

    fn end(mut self, property: &Property) -> Vec<(Option<u64>, Values)> {
        for (kind, arguments) in self.facts {
            let (declared, mut values) = (&rules(property).facts[kind], vec![None; property.variables.len()]);
            declared.parameters.iter().zip(arguments).for_each(|(variable, value)| values[variable.0] = Some(value));
            self.failures.extend(declared.is_pending.then_some((None, values)));
        }
        let (seen, failed) = (distinct(self.seen).len(), distinct(self.failures.iter().map(|it| it.1.first())).len());
        match property.quantifiers.first() {
            None | Some(Quantifier::Each) => self.failures,
            Some(Quantifier::Some) if failed < seen => Vec::new(),
            Some(&Quantifier::AtLeast(share)) if (seen - failed) * 1_000_000 >= seen * share as usize => Vec::new(),
            Some(_) => vec![(None, Vec::new())],
        }
    }
}

fn matched(property: &Property, rule: &Rule, (event, arguments): &Event) -> Option<Values> {
    let pattern = Some(&property.alphabet[rule.pattern.0]).filter(|pattern| pattern.event == *event)?;
    let terms = pattern.arguments.iter().map(|argument| match argument {
        Argument::Any => None,
        Argument::Literal(literal) => Some(Term::Literal(literal.clone())),
        Argument::Variable(variable) => Some(Term::Variable(*variable)),
    });
    let unbound = vec![None; property.variables.len()];
    unified(&FactPattern { fact: 0, arguments: terms.collect() }, &(0, arguments.clone()), &unbound)
}

fn unified(pattern: &FactPattern, (kind, fact): &Fact, values: &Values) -> Option<Values> {
    let mut values = Some(values.clone()).filter(|_| pattern.fact == *kind)?;
    for (argument, value) in pattern.arguments.iter().zip(fact) {
        match argument {
            Some(Term::Variable(variable)) if values[variable.0].is_none() => values[variable.0] = Some(value.clone()),
            Some(term) if evaluate(term, &values).ok().flatten().as_ref() != Some(value) => return None,
            _ => {}
        }
    }
    Some(values)
}
