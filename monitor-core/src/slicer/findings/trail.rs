//! Tells what a slice's marks say of its way through its automaton.

use language::property::Body as Written;
use language::spec::EventId;

use super::Case;
use crate::body::{Body, Cause};
use crate::compile::is_finite;
use crate::diagram::Trail;
use crate::log::Mark;

impl<B: Body> Case<'_, B> {
    /// After an unknown past a slice is in a set of states, and so has no one way.
    pub(super) fn trail(&self) -> Option<Trail> {
        let (property, cause) = (&self.plan.property, self.failed.failure.cause);
        let is_of_one_slice = cause.is_fault() && !matches!(cause, Cause::TooFew(..));
        let has_states = matches!(property.body, Written::Machine(_)) || is_finite(property);
        if self.plan.is_late || !is_of_one_slice || !has_states {
            return None;
        }
        // Records with no origin, and the events that one record causes, may have equal marks.
        let is_unique = |mark: Mark| {
            let event = self.matcher(mark).event;
            event == EventId::STARTUP || mark.origin() > 0 && !self.context.spec.is_derived(event)
        };
        let marks = match self.failed.marks {
            [first, ..] if !first.is_set() => &[][..],
            [first, second, _] if !second.is_set() => &[Some(first)],
            [first, second, last] if first == second && is_unique(first) => &[Some(first), Some(last)],
            [first, second, last] if first == second => &[Some(first), None, Some(last)],
            [first, second, last] => &[Some(first), None, Some(second), Some(last)],
        };
        let mut bound = 0;
        let is_inherited = |mark: &&Option<Mark>| {
            bound |= mark.map_or(0, |mark| self.matcher(mark).mask);
            (bound.count_ones() as usize) < property.quantifiers.len()
        };
        let state = match cause {
            Cause::Unexpected(id) | Cause::Declined(id) | Cause::Error(id, _) | Cause::Undefined(id, _) => Some(id),
            Cause::Pending(id) | Cause::Doomed(id) => Some(id),
            _ => None,
        };
        Some(Trail {
            changes: marks.iter().map(|mark| mark.map(Mark::pattern)).collect(),
            inherited: marks.iter().take_while(is_inherited).count(),
            last: self.failed.last.map(Mark::pattern),
            state,
            is_doomed: matches!(cause, Cause::Doomed(_)),
        })
    }
}
