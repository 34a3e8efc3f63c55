//! Describes what fails in a property of rules.

use language::formula::Term;
use language::property::{Message, Piece, Property};
use language::reaction::Reaction;
use language::spec::EventId;
use language::value::Literal;

use super::facts::Facts;
use super::firing::{Fault, Place};
use super::plan::Plan;
use super::tally::Shortfall;
use crate::atom::Atom;
use crate::slicer::{Context, too_few};
use crate::{Binding, Kind, Violation, Witnessed};

pub struct Reporter<'a, 'c> {
    pub index: usize,
    pub kind: Kind,
    pub property: &'a Property,
    pub plan: &'a Plan,
    pub facts: &'a [Facts],
    pub context: &'a mut Context<'c>,
}

impl Reporter<'_, '_> {
    pub fn fault(&mut self, Fault { rule, is_undefined, values, used }: &Fault) {
        let (rule, event) = (&self.plan.written.rules[*rule], self.plan.rules[*rule].matcher.event);
        self.report(values, used, Some(event), |this| match rule.message.as_ref().or(this.property.report.as_ref()) {
            _ if *is_undefined => format!("the rule at {} uses something that has no value", rule.origin),
            Some(message) => this.filled(message, values),
            None => format!("`{}` is an error by the rule at {}", this.context.spec.events[event.0].name, rule.origin),
        });
    }

    pub fn pending(&mut self, (kind, row): Place) {
        let (fact, mut values) = (&self.plan.written.facts[kind], vec![Atom::UNBOUND; self.property.variables.len()]);
        // The slice's binding is first, and wins over a parameter of the same name.
        let own = fact.parameters.iter().zip(self.facts[kind].values(row));
        own.rev().for_each(|(parameter, &value)| values[parameter.0] = value);
        self.report(&values, &[(kind, row)], None, |this| {
            match fact.message.as_ref().or(this.property.report.as_ref()) {
                Some(message) => this.filled(message, &values),
                None => format!("the trace ends while the fact `{}` is pending", fact.name),
            }
        });
    }

    pub fn shortfall(&mut self, (binding, holding, seen): &Shortfall) {
        self.report(binding, &[], None, |this| match &this.property.report {
            Some(message) => this.filled(message, binding),
            None => too_few(this.property, binding.len(), *holding, *seen),
        });
    }

    /// `values` are by variable, and `last` is the event that fails.
    fn report(&mut self, values: &[Atom], used: &[Place], last: Option<EventId>, say: impl FnOnce(&Self) -> String) {
        if self.context.world.ration.is_spent(self.index) {
            return;
        }
        let Context { log, end, is_ending, process, .. } = *self.context;
        let record = end.checked_sub(1).map(|number| log.record(number)).filter(|_| !is_ending);
        let origin_of = |event| record.filter(|_| event > EventId::SHUTDOWN).map_or(0, |record| record.origin);
        let sources = used.iter().filter_map(|&(kind, row)| self.facts[kind].source(row));
        let outline = sources.map(|source| (source.origin, self.plan.rules[source.rule as usize].matcher.event));
        let outline = outline.chain(last.map(|event| (origin_of(event), event))).collect();
        let reactions = self.kind.calls_for(&self.property.reactions.on_violation);
        let is_external = reactions.iter().any(Reaction::is_external);
        let repeats = self.context.repeats.as_mut().filter(|_| !is_external);
        let sites = match repeats.map(|repeats| repeats.admit((self.index, false, self.kind, process), outline)) {
            Some(None) => return,
            admitted => admitted.flatten(),
        };
        let mut witness = Vec::from_iter(used.iter().filter_map(|&place| self.source(place)));
        witness.sort_by_key(|witnessed| witnessed.origin);
        witness.dedup();
        witness.extend(last.and_then(|event| match event > EventId::SHUTDOWN {
            true => self.context.witnessed(end - 1),
            false => Some(Witnessed { event, origin: 0, arguments: Vec::new(), time: None, thread: None }),
        }));
        let bindings = self.property.variables.iter().zip(values).filter_map(|(variable, &value)| {
            Some(Binding { name: variable.name.clone(), ty: variable.ty, value: self.literal(value)? })
        });
        let violation = Violation {
            property: self.index,
            kind: self.kind,
            severity: self.kind.severity(self.property.severity),
            reactions,
            values: values.iter().filter(|_| is_external).map(|&value| self.literal(value)).collect(),
            message: say(self),
            event_index: (!is_ending).then(|| record.map_or(1, |record| record.index)),
            origin: record.map(|record| record.origin),
            process: self.context.process,
            bindings: bindings.collect(),
            stands_for_more: false,
            witness,
            trail: None,
            sites,
        };
        self.context.world.ration.spend(self.index);
        self.context.violations.push((end, violation));
    }

    /// The event that added a fact. Once it has left the log, it has only the values that the fact has of it.
    fn source(&self, (kind, row): Place) -> Option<Witnessed> {
        let (Context { spec, world, log, end, .. }, source) = (&*self.context, self.facts[kind].source(row)?);
        let (rule, values) = (source.rule as usize, self.facts[kind].values(row));
        let (matcher, added) =
            (&self.plan.rules[rule].matcher, &self.plan.written.rules[rule].adds[source.action as usize]);
        let mut known = vec![None; spec.events[matcher.event.0].parameters.len() + 1];
        matcher.constants.iter().for_each(|&(position, constant)| known[position] = Some(constant));
        for &(position, variable) in &matcher.variables {
            let column = added.arguments.iter().position(|argument| *argument == Some(Term::Variable(variable)));
            known[position] = column.map(|column| values[column]);
        }
        known.pop();
        let is_it = |&number: &usize| {
            (log.record(number).origin, log.record(number).event) == (source.origin, Some(matcher.event))
                && known.iter().zip(log.arguments(number)).all(|(known, value)| known.is_none_or(|it| it == *value))
        };
        let logged = log.before(*end).rfind(is_it).and_then(|number| self.context.witnessed(number));
        Some(logged.unwrap_or_else(|| Witnessed {
            event: matcher.event,
            origin: source.origin,
            arguments: known.iter().map(|&value| self.literal(value?)).collect(),
            time: source.has_time.then_some(source.time),
            thread: world.atoms.integer(source.thread),
        }))
    }

    fn literal(&self, value: Atom) -> Option<Literal> {
        self.context.world.atoms.literal(value)
    }

    fn filled(&self, Message(pieces): &Message, values: &[Atom]) -> String {
        let shown = |piece: &Piece| piece.shown(self.property, |id| self.literal(*values.get(id.0)?));
        pieces.iter().map(shown).collect()
    }
}
