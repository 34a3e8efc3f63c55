//! Recursions about the future. A parameter's value is kept as the only case of a quantifier.

use language::property::{RecursionId, VariableId};
use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::history::Assignment;
use super::nodes::{Expression, NodeId, Recursion};
use super::program::bit;
use super::residual::{Cases, Residual, Rule};
use crate::atom::Atom;

impl Evaluator<'_> {
    /// What a use of a recursion asks for, if it is to hold at this event.
    pub fn recur(&mut self, id: RecursionId, arguments: &[Expression]) -> Residual {
        let Some((residual, values)) = self.inside(id, arguments, Self::progress) else {
            return Residual::Known(false);
        };
        values.into_iter().fold(residual, |residual, (parameter, value)| self.given(parameter, value, residual))
    }

    /// Works on a recursion's body, with its parameters in scope. Also returns their values, if they all have one.
    pub fn inside<T>(
        &mut self,
        id: RecursionId,
        arguments: &[Expression],
        work: impl FnOnce(&mut Self, NodeId) -> T,
    ) -> Option<(T, Assignment)> {
        let Recursion { parameters, body, .. } = &self.program.recursions[id.0];
        let values: SmallVec<[_; 2]> = arguments.iter().map(|argument| self.value(argument)).collect();
        let values: Assignment =
            parameters.iter().zip(values).map(|(&id, value)| Some((id, value?))).collect::<Option<_>>()?;
        // The body is about to bind that variable again. A guard beside this use will name its values.
        if values.iter().any(|(_, value)| value.generic_of().is_some_and(|own| own >= parameters[0])) {
            self.guesses += 1;
            return None;
        }
        let outer: Assignment = parameters.iter().map(|&id| (id, self.scope.get(id))).collect();
        values.iter().for_each(|&(parameter, value)| self.scope.set(parameter, value));
        let result = work(self, *body);
        outer.into_iter().for_each(|(parameter, value)| self.scope.set(parameter, value));
        Some((result, values))
    }

    /// Takes a quantifier apart once only some values are left to it, so that each round does not nest in the last.
    pub fn flattened(&self, residual: Residual) -> Residual {
        match residual {
            Residual::Cases(cases) if let (&Rule::Junction(all), Residual::Known(_)) = (&cases.rule, &cases.others) => {
                let case = |(value, case)| self.given(cases.variable, self.scope.resolve(value), case);
                Residual::junction(all, cases.open.into_iter().map(case).collect())
            }
            _ => residual,
        }
    }

    fn given(&self, variable: VariableId, value: Atom, residual: Residual) -> Residual {
        match residual {
            _ if !self.mentions(&residual, variable) => residual,
            Residual::Junction(all, parts) => {
                Residual::junction(all, parts.into_iter().map(|part| self.given(variable, value, part)).collect())
            }
            _ => {
                let (rule, open, others) = (Rule::Junction(true), [(value, residual)].into(), Residual::Known(true));
                Residual::Cases(Box::new(Cases { variable, rule, open, closed: Default::default(), others }))
            }
        }
    }

    fn mentions(&self, residual: &Residual, variable: VariableId) -> bool {
        match residual {
            Residual::Known(_) => false,
            Residual::Waiting(waiting) => self.program.facts[waiting.node.0].free & bit(variable) != 0,
            Residual::Junction(_, parts) => parts.iter().any(|part| self.mentions(part, variable)),
            Residual::Cases(cases) => {
                let (generic, mut inner) = (Atom::generic(variable), cases.open.values().chain([&cases.others]));
                cases.variable != variable
                    && (cases.open.contains_key(&generic)
                        || cases.closed.contains(&generic)
                        || inner.any(|case| self.mentions(case, variable)))
            }
        }
    }
}
