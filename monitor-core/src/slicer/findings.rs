//! Describes a failure: its bindings, its witness and its message.

use language::property::{
    Body as Written, Message, Piece, Property, Quantifier, Role, Severity, State, StateId, Target, VariableId,
};
use language::spec::Spec;

use super::Plan;
use super::stepper::Failed;
use crate::alphabet::Matcher;
use crate::atom::Atom;
use crate::body::{Body, Cause, World};
use crate::log::{Log, Mark};
use crate::table::Key;
use crate::{Binding, Violation, Witnessed};

/// How many of the latest events with a first-order violation's values its witness has.
const LATEST_EVENTS: usize = 4;

/// Where in the trace the monitor is.
pub struct Context<'a> {
    pub spec: &'a Spec,
    pub world: &'a mut World,
    pub log: &'a Log,
    /// How many records of the log have been reached.
    pub end: usize,
    /// Whether a process is ending.
    pub is_ending: bool,
    pub process: Option<i64>,
    /// Each with the `end` at which it was found.
    pub violations: &'a mut Vec<(usize, Violation)>,
}

/// One failure of one binding.
struct Case<'a, B: Body> {
    context: &'a Context<'a>,
    plan: &'a Plan<B>,
    key: &'a Key,
    failed: &'a Failed,
}

impl Context<'_> {
    pub(super) fn report<B: Body>(&mut self, plan: &Plan<B>, key: &Key, failed: &Failed, stands_for_more: bool) {
        let (case, property) = (Case { context: self, plan, key, failed }, &plan.property);
        let record = self.end.checked_sub(1).map(|number| self.log.record(number)).filter(|_| !self.is_ending);
        let is_bound = |id: &VariableId| matches!(property.variables[id.0].role, Role::Quantified | Role::Bound);
        let binding = |id: VariableId| {
            let variable = &property.variables[id.0];
            Some(Binding {
                name: variable.name.clone(),
                ty: variable.ty,
                value: self.world.atoms.literal(case.value(id)?)?,
            })
        };
        let violation = Violation {
            property: plan.index,
            severity: match (failed.failure.cause, property.severity) {
                (Cause::OutOfModel, Severity::Error) => Severity::Warning,
                (_, severity) => severity,
            },
            message: case.message(),
            event_index: (!self.is_ending).then(|| record.map_or(1, |record| record.index)),
            origin: record.map(|record| record.origin),
            process: self.process,
            bindings: (0..property.variables.len()).map(VariableId).filter(is_bound).filter_map(binding).collect(),
            stands_for_more,
            witness: case.witness(),
        };
        self.violations.push((self.end, violation));
    }
}

impl<B: Body> Case<'_, B> {
    fn value(&self, variable: VariableId) -> Option<Atom> {
        if variable.0 < self.plan.layout.own_slots() {
            return self.key.get(variable.0);
        }
        let &(_, value) = self.failed.failure.values.iter().find(|(own, _)| *own == variable)?;
        match value.generic_of() {
            Some(other) => self.key.get(other.0).filter(|_| other.0 < self.plan.layout.own_slots()),
            None => Some(value),
        }
    }

    /// The value that a variable had in an event of the slice. That of a `forall` is sure only where the event was picked by it.
    fn lasting_value(&self, variable: VariableId, is_picked: bool) -> Option<Atom> {
        let role = &self.plan.property.variables[variable.0].role;
        self.value(variable).filter(|_| *role == Role::Quantified || is_picked && *role == Role::Bound)
    }

    fn witness(&self) -> Vec<Witnessed> {
        let (Context { log, end, process, .. }, Failed { failure, marks, last }) = (self.context, self.failed);
        let is_first_order = self.plan.body.is_first_order();
        let of_slice = marks.iter().copied().filter(|mark| mark.is_set() && !is_first_order);
        let mut marks: Vec<_> = of_slice.chain(failure.since).chain(*last).collect();
        let is_own = |number: &usize| self.plan.property.across_processes || log.record(*number).process == *process;
        let recent = || log.before(*end).rev().filter(is_own);
        let mut numbers = Vec::new();
        marks.retain(|&mark| {
            let is_it = |number: &usize| {
                log.record(*number).origin == mark.origin() && self.fits(self.matcher(mark), *number, false).is_some()
            };
            recent().find(is_it).map(|number| numbers.push(number)).is_none()
        });
        // A slice that was back at its start has been freed, with its marks.
        let is_new = !self.failed.marks[0].is_set() && self.failed.last.is_some();
        if is_first_order || is_new {
            let has_values =
                |number: &usize| {
                    self.plan.alphabet.matchers.iter().any(|matcher| {
                        self.fits(matcher, *number, true).is_some_and(|has_any| has_any || !is_first_order)
                    })
                };
            let until_failure = recent().skip_while(|number| !is_first_order && Some(number) != numbers.last());
            let until_failure = Vec::from_iter(until_failure.filter(has_values).take(LATEST_EVENTS));
            numbers.extend(until_failure);
        }
        numbers.sort_unstable();
        numbers.dedup();
        // Neither `startup` nor `shutdown` is in the log.
        let is_shutdown = |mark: &Mark| self.matcher(*mark).event == language::spec::EventId::SHUTDOWN;
        let (shutdown, mut old): (Vec<_>, Vec<_>) = marks.into_iter().partition(is_shutdown);
        old.sort_by_key(|mark| mark.origin());
        old.dedup_by_key(|mark| (mark.origin(), self.matcher(*mark).event));
        let old = old.into_iter().map(|mark| self.recalled(mark));
        old.chain(numbers.into_iter().filter_map(|number| self.logged(number)))
            .chain(shutdown.last().map(|&mark| self.recalled(mark)))
            .collect()
    }

    fn matcher(&self, mark: Mark) -> &Matcher {
        &self.plan.alphabet.matchers[mark.pattern().0]
    }

    /// Whether a record that matches a pattern for this binding has any of its values; `None` if it does not match.
    fn fits(&self, matcher: &Matcher, number: usize, is_picked: bool) -> Option<bool> {
        let moment = self.context.log.moment(number).filter(|moment| moment.event == matcher.event)?;
        let known = || {
            matcher
                .variables
                .iter()
                .filter_map(|&(position, variable)| Some((position, self.lasting_value(variable, is_picked)?)))
        };
        let agrees = matcher.has_constants_of(moment.arguments)
            && known().all(|(position, value)| moment.arguments[position] == value);
        agrees.then(|| known().next().is_some())
    }

    fn logged(&self, number: usize) -> Option<Witnessed> {
        let (Context { spec, world, log, .. }, record) = (self.context, self.context.log.record(number));
        let (event, arguments) = (record.event?, log.arguments(number));
        let count = spec.events[event.0].parameters.len();
        Some(Witnessed {
            event,
            origin: record.origin,
            arguments: arguments[..count].iter().map(|&argument| world.atoms.literal(argument)).collect(),
            time: record.has_time.then_some(record.time),
            thread: world.atoms.integer(arguments[count]),
        })
    }

    fn recalled(&self, mark: Mark) -> Witnessed {
        let (matcher, atoms) = (self.matcher(mark), &self.context.world.atoms);
        let count = self.context.spec.events[matcher.event.0].parameters.len();
        let mut values = vec![None; count + 1];
        matcher.constants.iter().for_each(|&(position, constant)| values[position] = Some(constant));
        let is_picked = self.failed.failure.since == Some(mark);
        matcher
            .variables
            .iter()
            .for_each(|&(position, variable)| values[position] = self.lasting_value(variable, is_picked));
        let thread = values.pop().flatten().and_then(|thread| atoms.integer(thread));
        let arguments = values.into_iter().map(|value| atoms.literal(value?)).collect();
        Witnessed { event: matcher.event, origin: mark.origin(), arguments, time: None, thread }
    }

    fn message(&self) -> String {
        let (property, cause) = (&self.plan.property, self.failed.failure.cause);
        let own = match cause {
            Cause::Error(id, index) if let Target::Error(message) = &state(property, id).transitions[index].target => {
                message
            }
            Cause::Pending(id) | Cause::Doomed(id) => &state(property, id).message,
            _ => &None,
        };
        let is_of_the_spec = matches!(cause, Cause::Undefined(..) | Cause::OutOfModel);
        match own.as_ref().or(property.report.as_ref()).filter(|_| !is_of_the_spec) {
            Some(Message(pieces)) => pieces.iter().map(|piece| self.piece(piece)).collect(),
            None => self.plain_message(),
        }
    }

    fn piece(&self, piece: &Piece) -> String {
        match *piece {
            Piece::Text(ref text) => text.clone(),
            Piece::Variable(id) => {
                let (variable, value) = (&self.plan.property.variables[id.0], self.value(id));
                let value = value.and_then(|value| self.context.world.atoms.literal(value));
                value.map_or_else(|| format!("{{{}}}", variable.name), |value| value.shown(variable.ty))
            }
        }
    }

    fn plain_message(&self) -> String {
        let property = &self.plan.property;
        let event = self.failed.last.map(|mark| &self.context.spec.events[self.matcher(mark).event.0].name);
        let named = |id| match state(property, id) {
            State { name: Some(name), .. } => format!("state `{name}`"),
            State { origin, .. } => format!("the state at {origin}"),
        };
        match (self.failed.failure.cause, event) {
            (Cause::Unexpected(id), Some(event)) => format!("`{event}` is not allowed in {}", named(id)),
            (Cause::Error(id, _), Some(event)) => format!("`{event}` is an error in {}", named(id)),
            (Cause::Unexpected(id) | Cause::Error(id, _), None) => {
                format!("the start or end of the trace is an error in {}", named(id))
            }
            (Cause::Undefined(id, index), _) => {
                format!(
                    "the transition at {} uses something that has no value",
                    state(property, id).transitions[index].origin
                )
            }
            (Cause::Pending(id), _) => format!("the trace ends while {} is pending", named(id)),
            (Cause::Doomed(id), _) => format!("nothing can succeed from {}", named(id)),
            (Cause::Mismatch, Some(event)) => format!("`{event}` does not fit the pattern"),
            (Cause::Mismatch, None) => "no trace can match the pattern".into(),
            (Cause::Incomplete, _) => "the trace ends before the pattern is complete".into(),
            (Cause::Matched, Some(event)) => format!("`{event}` completes a sequence that must never happen"),
            (Cause::Matched, None) => {
                "the start or end of the trace completes a sequence that must never happen".into()
            }
            (Cause::Refuted, Some(event)) => format!("`{event}` makes the assertion false"),
            (Cause::Refuted, None) => "no trace can satisfy the assertion".into(),
            (Cause::Unfulfilled, _) => "the trace ends before the assertion is fulfilled".into(),
            (Cause::Expired, _) => "a time bound passes before the assertion is fulfilled".into(),
            (Cause::OutOfModel, _) => "the trace breaks the assumption, so the property is not judged".into(),
            (Cause::TooFew, _) => {
                match (property.quantifiers[self.plan.leading], &property.variables[self.plan.leading].name) {
                    (Quantifier::AtLeast(share), name) => {
                        format!("it holds for under {}% of `{name}`", f64::from(share) / 1e4)
                    }
                    (_, name) => format!("it holds for no `{name}`"),
                }
            }
        }
    }
}

fn state(property: &Property, id: StateId) -> &State {
    let Written::Machine(machine) = &property.body else { unreachable!("only a machine has states") };
    &machine.states[id.0]
}
