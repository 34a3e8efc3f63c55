//! What can be said of derived events only once all of them are known.

use super::Lowerer;
use crate::derivation::Derivation;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::interval::Definition;
use crate::property::{Argument, Body, Property};
use crate::spec::{EventId, Spec};
use crate::syntax;

impl<'a> Lowerer<'a> {
    pub(super) fn intervals(&mut self, written: impl Iterator<Item = &'a syntax::Interval> + Clone) -> Vec<Definition> {
        for (event, _) in written.clone().filter_map(|interval| self.declarations.event(&interval.name.text)) {
            self.events[event.0].derivation = Some(Derivation::Interval);
        }
        let intervals: Vec<_> = written.filter_map(|interval| self.interval(interval).ok()).collect();
        while intervals.iter().fold(false, |has_changed, interval| self.pass_types_on(interval) | has_changed) {}
        intervals
    }

    /// Gives each parameter that has no type that of its place in a pattern. Returns whether any has got one.
    fn pass_types_on(&mut self, interval: &Definition) -> bool {
        let mut has_changed = false;
        for (position, &variable) in interval.parameters.iter().enumerate() {
            let places = interval.frame.alphabet.iter();
            let mut places = places.flat_map(|it| it.arguments.iter().zip(&self.events[it.event.0].parameters));
            let found = places.find_map(|(argument, it)| it.ty.filter(|_| *argument == Argument::Variable(variable)));
            let own = &mut self.events[interval.event.0].parameters[position].ty;
            has_changed |= own.is_none() && found.is_some();
            *own = own.or(found);
        }
        has_changed
    }
}

/// Refuses what cannot be derived, and puts each interval after those that it is made from.
pub fn check(spec: &mut Spec, diagnostics: &mut Diagnostics) {
    for property in &spec.properties {
        check_emits(property, diagnostics);
        if let Some(derived) = property.events().find(|&event| property.is_of_races() && spec.is_derived(event)) {
            let message = format!("`{}` is derived, so `concurrent` knows no locks of it", spec.events[derived.0].name);
            diagnostics.report(Diagnostic::new(property.origin.span, message));
        }
    }
    let dependencies = spec.dependencies();
    let mut ranked = Vec::new();
    for interval in spec.intervals.drain(..) {
        let (upstream, Property { name, origin, .. }) = (dependencies.upstream(vec![interval.event]), &interval.frame);
        if upstream.contains(&interval.event) {
            let diagnostic = Diagnostic::new(origin.span, format!("`{name}` is made from itself"));
            diagnostics.report(diagnostic.help("what repeats is a job for rules, which may use what they emit"));
        }
        ranked.push(((upstream.len(), name.clone()), interval));
    }
    ranked.sort_by(|one, other| one.0.cmp(&other.0));
    spec.intervals.extend(ranked.into_iter().map(|(_, interval)| interval));
}

fn check_emits(property: &Property, diagnostics: &mut Diagnostics) {
    let ways: Vec<_> = match &property.body {
        Body::Machine(machine) => {
            let transitions = machine.states.iter().flat_map(|state| &state.transitions);
            transitions.map(|it| (it.pattern, &it.emits, &it.origin)).collect()
        }
        Body::Rules(rules) => rules.rules.iter().map(|it| (it.pattern, &it.emits, &it.origin)).collect(),
        _ => return,
    };
    for (pattern, emits, origin) in ways {
        if !emits.is_empty() && property.alphabet[pattern.0].event <= EventId::SHUTDOWN {
            let diagnostic = Diagnostic::new(origin.span, "`startup` and `shutdown` cannot emit");
            diagnostics.report(diagnostic.help("a derived event follows a record of a running process"));
        }
    }
}
