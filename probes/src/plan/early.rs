//! Rewrites the probes of locks so that a call that succeeds does all its work at its entry, by the fast path.

use language::expression::{Expression, Operator};
use language::pointcut::Moment;
use language::spec::{Layout, LockRole};

use super::{Effect, Plan, Probe};

impl Plan {
    /// A try-lock mostly succeeds. So where its result alone decides, it takes the lock at its entry, and abandons it
    /// if it fails. The C library takes no other lock meanwhile, so the early hold never shows.
    pub(super) fn with_early_try(&self, probe: &Probe) -> Vec<Probe> {
        let Effect::Lock(kind, _, LockRole::TryAcquire | LockRole::TryAcquireShared) = probe.effect else {
            return vec![probe.clone()];
        };
        let is_alone = self.probes.iter().filter(|other| other.target == probe.target).count() == 1
            && self.targets[probe.target.0].is_in_c_library();
        match (&probe.values[..], &probe.conditions[..]) {
            ([Expression::Argument(..)], [success])
                if probe.moment == Moment::Return && is_alone && is_of_result(success) =>
            {
                let mut conditions = Vec::new();
                deny(success, &mut conditions);
                vec![
                    Probe { moment: Moment::Call, conditions: Vec::new(), ..probe.clone() },
                    Probe { conditions, values: Vec::new(), effect: Effect::AbandonCall(kind), ..probe.clone() },
                ]
            }
            _ => vec![probe.clone()],
        }
    }

    pub(super) fn pair_abandons(&mut self) {
        for index in 0..self.probes.len() {
            let abandon = &self.probes[index];
            let Effect::Lock(kind, layout, LockRole::Abandon) = abandon.effect else { continue };
            let began_it = |probe: &Probe| {
                matches!(probe.effect, Effect::Lock(own, _, LockRole::Acquire | LockRole::AcquireShared) if own == kind)
                    && (probe.target, probe.moment, &probe.values) == (abandon.target, Moment::Call, &abandon.values)
                    && probe.conditions.is_empty()
            };
            let needs_no_entry = abandon.moment == Moment::Return && abandon.conditions.iter().all(is_of_result);
            // A descriptor alone does not say which lock on its file is meant.
            if layout.is_some_and(Layout::is_of_file) || needs_no_entry && self.probes.iter().any(began_it) {
                self.probes[index] = Probe { values: Vec::new(), effect: Effect::AbandonCall(kind), ..abandon.clone() };
            }
        }
    }
}

/// Whether an expression needs only the function's result, and always has a value.
fn is_of_result(expression: &Expression) -> bool {
    match expression {
        Expression::Whole(_) | Expression::Result(_) => true,
        Expression::Binary(Operator::Divide | Operator::Remainder, ..) => false,
        Expression::Cast(inner, _) => is_of_result(inner),
        Expression::Binary(_, left, right) => is_of_result(left) && is_of_result(right),
        _ => false,
    }
}

/// Adds conditions that all hold exactly when this one does not.
fn deny(condition: &Expression, conditions: &mut Vec<Expression>) {
    let (operator, left, right) = match condition.clone() {
        Expression::Binary(Operator::Or, left, right) => {
            return [left, right].iter().for_each(|side| deny(side, conditions));
        }
        Expression::Binary(Operator::Equal, left, right) => (Operator::NotEqual, left, right),
        Expression::Binary(Operator::NotEqual, left, right) => (Operator::Equal, left, right),
        other => (Operator::Equal, Box::new(other), Box::new(Expression::Whole(0))),
    };
    conditions.push(Expression::Binary(operator, left, right));
}
