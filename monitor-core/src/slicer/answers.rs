//! Reads the answers of a query off its slices.

use language::property::VariableId;
use language::spec::EventId;

use super::slices::Slices;
use super::stepper::Action;
use super::{Context, Plan};
use crate::atom::Atom;
use crate::body::Body;
use crate::{Answer, Binding};

impl<B: Body> Slices<B> {
    /// In the order of the slices' first events.
    pub(super) fn answers(&mut self, plan: &Plan<B>, is_partial: bool, context: &mut Context<'_>) -> Vec<Answer> {
        let (moment, process) = (self.lifecycle(EventId::SHUTDOWN), context.process);
        let (table, mut stepper) = self.stepper(plan, Action::Step, &moment, context.world);
        let mut rows = Vec::from_iter(table.rows());
        rows.sort_by_key(|&row| table.entry(row).marks[0]);
        let answer = |row| {
            let key = table.key(row);
            let values = stepper.answer(&key, &table.entry(row).state)?;
            let binding = |(id, value): (VariableId, Atom)| {
                let variable = &plan.property.variables[id.0];
                Some(Binding {
                    name: variable.name.clone(),
                    ty: variable.ty,
                    value: stepper.world.atoms.literal(value)?,
                })
            };
            let bound = (0..plan.layout.own_slots()).filter_map(|slot| Some((VariableId(slot), key.get(slot)?)));
            let bindings = bound.filter_map(binding).collect();
            let values = plan.property.answers.iter().copied().zip(values).filter_map(binding).collect();
            Some(Answer { property: plan.index, process, bindings, values, is_partial })
        };
        rows.into_iter().filter_map(answer).collect()
    }
}
