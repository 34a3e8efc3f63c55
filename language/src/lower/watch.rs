//! `watch`, which adds variables to the pointcut of an event that `import races` declares.

use super::Lowerer;
use crate::diagnostic::Diagnostic;
use crate::expression::{BuiltIn, Expression};
use crate::pointcut::{Alternative, Moment, Pointcut};
use crate::property::Property;
use crate::spec::Event;
use crate::syntax::Watch;

impl Lowerer<'_> {
    pub(super) fn watch(&mut self, Watch { target, span }: &Watch) {
        let Some(event) = self.events.iter_mut().find(|event| event.is_of_watch()) else {
            let diagnostic = Diagnostic::new(*span, "`watch` needs the spec that looks for races");
            self.diagnostics.report(diagnostic.help("add `import races`; for events of your own, use `get` and `set`"));
            return;
        };
        let values = [BuiltIn::Function, BuiltIn::Variable, BuiltIn::Access];
        let alternative = |moment| Alternative {
            moment,
            target: target.clone(),
            from_outside: false,
            conditions: Vec::new(),
            values: values.iter().map(|built_in| Expression::BuiltIn(built_in.clone(), Vec::new())).collect(),
            origin: self.sources.origin(*span),
        };
        let pointcut = event.pointcut.get_or_insert(Pointcut { alternatives: Vec::new() });
        pointcut.alternatives.extend([Moment::Get, Moment::Set].map(alternative));
    }
}

/// A spec may import `races` only for a `never concurrent` of its own.
pub(super) fn drop_idle(properties: &mut Vec<Property>, events: &[Event]) {
    let is_unwatched = |event: &Event| event.is_of_watch() && event.pointcut.is_none();
    let is_idle = |it: &Property| it.origin.bundled && it.alphabet.iter().any(|it| is_unwatched(&events[it.event.0]));
    if properties.iter().any(|property| property.is_of_races() && !is_idle(property)) {
        properties.retain(|property| !is_idle(property));
    }
}
