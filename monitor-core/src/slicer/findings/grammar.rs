//! The part of a message that says what a grammar expects.

use language::property::{Role, VariableId};
use language::value::Literal;

use super::Case;
use super::machine::{alternatives, written_with};
use crate::body::Body;
use crate::grammar::Expected;

impl<B: Body> Case<'_, B> {
    /// A local variable is shown as the value that it must have, or else as `_`.
    pub(super) fn expected_of_grammar(&self, Expected { open, bound }: Expected) -> String {
        let property = &self.plan.property;
        let argument = |id: VariableId, is_bound: bool| {
            let variable = &property.variables[id.0];
            match self.value(id).filter(|_| is_bound).and_then(|value| self.context.world.atoms.literal(value)) {
                _ if variable.role == Role::Quantified => variable.name.clone(),
                Some(text @ Literal::Text(_)) => text.to_string(),
                Some(other) => other.shown(variable.ty),
                None => "_".into(),
            }
        };
        let ways = (0..=Expected::OTHERS).flat_map(|index| [(index, bound, true), (index, open, false)]);
        let written = ways.filter(|(index, set, _)| set >> index & 1 == 1).map(|(index, _, is_bound)| match index {
            Expected::OTHERS => "one of its later events".into(),
            _ => written_with(self.context.spec, &property.alphabet[index], |id| argument(id, is_bound)),
        });
        alternatives(written.collect())
    }
}
