//! The parts of a message that describe a machine: its states, what they expect, and its variables.

use indexmap::IndexSet;
use language::property::{Argument, Body as Written, Pattern, State, StateId, Target, Transition, VariableId};
use language::spec::{EventId, Spec};
use language::value::Literal;

use super::Case;
use crate::body::Body;

/// A message counts the rest of a state's patterns.
const MOST_EXPECTED: usize = 6;

impl<B: Body> Case<'_, B> {
    pub(super) fn state(&self, id: StateId) -> &State {
        let Written::Machine(machine) = &self.plan.property.body else { unreachable!("only a machine has states") };
        &machine.states[id.0]
    }

    pub(super) fn named(&self, id: StateId) -> String {
        match self.state(id) {
            State { name: Some(name), .. } => format!("state `{name}`"),
            State { origin, .. } => format!("the state at {origin}"),
        }
    }

    /// The patterns that lead anywhere but to `error`, as a list in words.
    pub(super) fn expected(&self, id: StateId) -> String {
        let ways = self.state(id).transitions.iter().filter(|own| !matches!(own.target, Target::Error(_)));
        let name = |id: VariableId| self.plan.property.variables[id.0].name.clone();
        alternatives(ways.map(|own| written_with(self.context.spec, self.pattern(own), name)).collect())
    }

    fn pattern(&self, transition: &Transition) -> &Pattern {
        &self.plan.property.alphabet[transition.pattern.0]
    }

    /// A guard saw the event's values in the variables that its pattern binds, not the ones that the slice still has.
    pub(super) fn values_at_guards(&self, id: StateId) -> String {
        let event = self.failed.last.map(|mark| self.matcher(mark).event);
        let tried =
            || self.state(id).transitions.iter().map(|own| self.pattern(own)).filter(|it| Some(it.event) == event);
        self.values(|variable| !tried().flat_map(Pattern::variables).any(|bound| bound == variable))
    }

    /// A clause with the variables that have a value, or nothing if there are none.
    pub(super) fn values(&self, is_wanted: impl Fn(VariableId) -> bool) -> String {
        let shown = |id: VariableId| {
            let variable = &self.plan.property.variables[id.0];
            Some(match self.context.world.atoms.literal(self.value(id)?)? {
                text @ Literal::Text(_) => format!("{} = {text}", variable.name),
                other => format!("{} = {}", variable.name, other.shown(variable.ty)),
            })
        };
        let variables = self.failed.failure.values.iter().map(|&(id, _)| id);
        let values = Vec::from_iter(variables.filter(|&id| is_wanted(id)).filter_map(shown));
        if values.is_empty() { String::new() } else { format!(", with {}", values.join(", ")) }
    }

    /// Why every way on from a state fails.
    pub(super) fn doom(&self, id: StateId) -> String {
        let property = &self.plan.property;
        if property.assumption.is_some() {
            return "every way on that the assumption allows meets an error or ends in a pending state".into();
        }
        let is_shutdown = |pattern: &Pattern| pattern.event == EventId::SHUTDOWN;
        let lacks_shutdown = |id: &StateId| {
            let state = self.state(*id);
            !state.skips && !state.is_pending && !state.transitions.iter().any(|own| is_shutdown(self.pattern(own)))
        };
        match self.reachable(id).into_iter().find(lacks_shutdown).filter(|_| property.alphabet.iter().any(is_shutdown))
        {
            Some(stuck) => format!(
                "{} has no way past `shutdown`, which the property names; give it `shutdown -> ok`",
                if stuck == id { "it".into() } else { self.named(stuck) }
            ),
            None => "every way on meets an error or ends in a pending state".into(),
        }
    }

    /// Nearest first, from the state itself.
    fn reachable(&self, id: StateId) -> IndexSet<StateId> {
        let (mut found, mut visited) = (IndexSet::from([id]), 0);
        while let Some(&from) = found.get_index(visited) {
            found.extend(self.state(from).transitions.iter().filter_map(|own| match own.target {
                Target::State(target) => Some(target),
                _ => None,
            }));
            visited += 1;
        }
        found
    }
}

/// Some patterns as a list in words.
pub(super) fn alternatives(patterns: IndexSet<String>) -> String {
    let mut listed = Vec::from_iter(patterns.iter().take(MOST_EXPECTED).cloned());
    if patterns.len() > MOST_EXPECTED {
        listed.push(format!("{} more", patterns.len() - MOST_EXPECTED));
    }
    match &listed[..] {
        [] => "no event".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

pub(super) fn written_with(spec: &Spec, pattern: &Pattern, variable: impl Fn(VariableId) -> String) -> String {
    let name = &spec.events[pattern.event.0].name;
    let arguments = Vec::from_iter(pattern.arguments.iter().map(|argument| match argument {
        Argument::Any => "_".into(),
        Argument::Literal(literal) => literal.to_string(),
        Argument::Variable(id) => variable(*id),
    }));
    if arguments.is_empty() { format!("`{name}`") } else { format!("`{name}({})`", arguments.join(", ")) }
}
