//! Says what is wrong, in the spec's words if it has any.

use language::property::{Body as Written, Message, Piece, Property, Quantifier, Role, Target};

use super::Case;
use crate::body::{Body, Cause};

impl<B: Body> Case<'_, B> {
    pub(super) fn message(&self) -> String {
        let (property, cause) = (&self.plan.property, self.failed.failure.cause);
        let own = match cause {
            Cause::Error(id, index) if let Target::Error(message) = &self.state(id).transitions[index].target => {
                message
            }
            Cause::Pending(id) | Cause::Doomed(id) => &self.state(id).message,
            _ => &None,
        };
        let is_of_the_spec = matches!(cause, Cause::Undefined(..) | Cause::OutOfModel | Cause::Satisfied);
        match own.as_ref().or(property.report.as_ref()).filter(|_| !is_of_the_spec) {
            Some(Message(pieces)) => pieces.iter().map(|piece| self.piece(piece)).collect(),
            None => self.plain_message(),
        }
    }

    fn piece(&self, piece: &Piece) -> String {
        piece.shown(&self.plan.property, |id| self.context.world.atoms.literal(self.value(id)?))
    }

    fn plain_message(&self) -> String {
        let property = &self.plan.property;
        let event = self.failed.last.map(|mark| &self.context.spec.events[self.matcher(mark).event.0].name);
        let named = |id| self.named(id);
        match (self.failed.failure.cause, event) {
            (Cause::Unexpected(id), Some(event)) => {
                format!("`{event}` is not allowed in {}, which expects {}", named(id), self.expected(id))
            }
            (Cause::Declined(id), event) => {
                let event = event.map_or("the start or end of the trace".into(), |event| format!("`{event}`"));
                format!("no guard holds for {event} in {}{}", named(id), self.values_at_guards(id))
            }
            (Cause::Error(id, _), Some(event)) => format!("`{event}` is an error in {}", named(id)),
            (Cause::Unexpected(id) | Cause::Error(id, _), None) => {
                format!("the start or end of the trace is an error in {}", named(id))
            }
            (Cause::Undefined(id, index), _) => {
                format!(
                    "the transition at {} uses something that has no value{}",
                    self.state(id).transitions[index].origin,
                    self.values(|_| true)
                )
            }
            (Cause::Pending(id), _) => format!("the trace ends while {} is pending", named(id)),
            (Cause::Doomed(id), _) => format!("nothing can succeed from {}: {}", named(id), self.doom(id)),
            (Cause::Mismatch, Some(event)) => format!("`{event}` does not fit the pattern"),
            (Cause::Mismatch, None) => "no trace can match the pattern".into(),
            (Cause::Incomplete, _) => "the trace ends before the pattern is complete".into(),
            (Cause::Misfit(expected), Some(event)) => {
                format!("`{event}` does not fit the pattern, which expects {}", self.expected_of_grammar(expected))
            }
            (Cause::Misfit(expected), None) => {
                format!("the trace ends while the pattern expects {}", self.expected_of_grammar(expected))
            }
            (Cause::Matched, Some(event)) => format!("`{event}` completes a sequence that must never happen"),
            (Cause::Matched, None) => {
                "the start or end of the trace completes a sequence that must never happen".into()
            }
            (Cause::Refuted, Some(event)) => {
                let lets = self.values(|id| property.variables[id.0].role == Role::Let);
                format!("`{event}` makes the assertion false{lets}")
            }
            (Cause::Refuted, None) => "no trace can satisfy the assertion".into(),
            (Cause::Unfulfilled, _) => "the trace ends before the assertion is fulfilled".into(),
            (Cause::Expired, _) => "a time bound passes before the assertion is fulfilled".into(),
            (Cause::OutOfModel, _) => "the trace breaks the assumption, so the property is not judged".into(),
            (Cause::Satisfied, event) => {
                let event = event.map_or("the passing of time".into(), |event| format!("`{event}`"));
                match property.body {
                    Written::Machine(_) => format!("{event} leads to `ok`"),
                    Written::Assert(_) => format!("{event} makes the assertion true"),
                    _ => format!("{event} completes the pattern"),
                }
            }
            (Cause::TooFew(holding, seen), _) => too_few(property, self.plan.leading, holding, seen),
        }
    }
}

/// Why the `for some` or `for at least` of the variable at `level` fails.
pub fn too_few(property: &Property, level: usize, holding: u64, seen: u64) -> String {
    match (property.quantifiers[level], &property.variables[level].name) {
        (Quantifier::AtLeast(share), name) => {
            let values = if seen == 1 { "value" } else { "values" };
            format!("it holds for {holding} of {seen} {values} of `{name}`, which is under {}%", f64::from(share) / 1e4)
        }
        (_, name) => format!("it holds for no `{name}`"),
    }
}
