//! Describes a failure: its bindings, its witness and its message.

mod grammar;
mod machine;
mod message;
mod trail;
mod witness;

use language::property::{Role, Severity, VariableId};
use language::reaction::Reaction;
use language::spec::Spec;
pub use message::too_few;

use super::Plan;
use super::stepper::Failed;
use crate::alphabet::Matcher;
use crate::atom::Atom;
use crate::body::{Body, Cause, Moment, World};
use crate::log::{Log, Mark};
use crate::repeats::Repeats;
use crate::table::Key;
use crate::{Binding, Kind, Violation};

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
    pub repeats: Option<&'a mut Repeats>,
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
        let kind = if failed.failure.cause == Cause::Satisfied { Kind::Matched } else { Kind::Violated };
        self.report_as(kind, plan, key, failed, stands_for_more);
    }

    pub(super) fn report_prevented<B: Body>(&mut self, plan: &Plan<B>, key: &Key, failed: &Failed) {
        self.report_as(Kind::Prevented, plan, key, failed, false);
    }

    /// The present event is at fault, and not some slices: an aggregate may be that of all.
    #[cold]
    pub(super) fn report_no_number<B>(&mut self, plan: &Plan<B>, moment: &Moment<'_>) {
        let (number, event) = (self.end.checked_sub(1), &self.spec.events[moment.event.0].name);
        let violation = Violation {
            property: plan.index,
            kind: Kind::Violated,
            reactions: Vec::new(),
            values: Vec::new(),
            severity: plan.property.severity,
            message: format!("`{event}` gives an aggregate a value that is no number"),
            event_index: number.map(|number| self.log.record(number).index),
            origin: Some(moment.origin),
            process: self.process,
            bindings: Vec::new(),
            stands_for_more: false,
            witness: number.and_then(|number| self.witnessed(number)).into_iter().collect(),
            trail: None,
            sites: None,
        };
        self.violations.push((self.end, violation));
    }

    fn report_as<B: Body>(&mut self, kind: Kind, plan: &Plan<B>, key: &Key, failed: &Failed, stands_for_more: bool) {
        if self.world.ration.is_spent(plan.index) {
            return;
        }
        let reactions = plan.reactions_to(failed.failure.cause);
        // Each repeat calls for the reactions again.
        let is_external = reactions.iter().any(Reaction::is_external);
        let is_folded = self.repeats.is_some() && !is_external;
        let outline = is_folded.then(|| Case { context: self, plan, key, failed }.outline());
        let sort = (plan.index, failed.failure.cause == Cause::OutOfModel, kind, self.process);
        let sites = match self.repeats.as_mut().zip(outline).map(|(repeats, outline)| repeats.admit(sort, outline)) {
            Some(None) => return,
            admitted => admitted.flatten(),
        };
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
        let values = (0..property.variables.len()).filter(|_| is_external).map(VariableId);
        let mut violation = Violation {
            property: plan.index,
            kind,
            reactions: kind.calls_for(reactions),
            values: values.map(|id| self.world.atoms.literal(case.value(id)?)).collect(),
            severity: match (failed.failure.cause, property.severity) {
                (Cause::OutOfModel, Severity::Error) => Severity::Warning,
                (_, severity) => kind.severity(severity),
            },
            message: case.message(),
            event_index: (!self.is_ending).then(|| record.map_or(1, |record| record.index)),
            origin: record.map(|record| record.origin),
            process: self.process,
            bindings: (0..property.variables.len()).map(VariableId).filter(is_bound).filter_map(binding).collect(),
            stands_for_more,
            witness: case.witness(),
            trail: case.trail(),
            sites,
        };
        // The end of a trace may have millions.
        violation.bindings.shrink_to_fit();
        violation.witness.shrink_to_fit();
        violation.witness.iter_mut().for_each(|event| event.arguments.shrink_to_fit());
        self.world.ration.spend(plan.index);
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

    fn matcher(&self, mark: Mark) -> &Matcher {
        &self.plan.alphabet.matchers[mark.pattern().0]
    }
}
