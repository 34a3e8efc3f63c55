//! The definitions of intervals.

use super::rules::conjuncts;
use super::scope::Scope;
use super::{Context, Expander, Lowered, Lowerer, constant, every};
use crate::diagnostic::{Diagnostic, Reported};
use crate::formula::{Arithmetic, Comparison, Formula, Term};
use crate::interval::{Definition, ENDS, Link, Relation};
use crate::property::{Argument, Body, PatternId, Property, Role, VariableId};
use crate::rules::Rules;
use crate::spec::EventId;
use crate::syntax::{self, Expression};
use crate::variables::bits;

const HELP: &str = "an interval gets its values from its patterns and from `let`, but none from what follows `unless`";

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn interval(&mut self, written: &'a syntax::Interval) -> Lowered<Definition> {
        self.after_trial(written.name.span, Context::Guard, |expander| expander.definition(written))
    }
}

impl<'a> Expander<'_, 'a> {
    fn definition(&mut self, written: &'a syntax::Interval) -> Lowered<Definition> {
        let (event, declared) = match self.lowerer.declarations.event(&written.name.text) {
            Some((event, Some(declared))) if declared.name.span == written.name.span => (event, declared),
            _ => return Err(Reported::ELSEWHERE),
        };
        let left = self.part(&written.left)?;
        let right = written.right.as_ref().map(|(link, right)| Ok((*link, self.part(right)?))).transpose()?;
        let of = |this: &Self, pattern: PatternId| bits(this.draft.alphabet[pattern.0].variables());
        let of_patterns = of(self, left) | right.map_or(0, |(_, right)| of(self, right));
        let mut given = if matches!(right, Some((Link::Unless(_), _))) { of(self, left) } else { of_patterns };
        let ends =
            |this: &Self| ENDS.map(|name| this.draft.variables.named(name).filter(|&id| of_patterns & bits([id]) == 0));
        let mut lets = Vec::new();
        for syntax::Definition { name: syntax::TypedName { name, ty }, value } in &written.lets {
            if ENDS.contains(&name.text.as_str()) {
                return self.fail(Diagnostic::new(name.span, format!("the relation decides `{}`", name.text)));
            } else if let Some(ty) = ty {
                return self.fail(Diagnostic::new(ty.span, "give the type with the interval's parameter"));
            }
            let value = self.within(Context::Action, |this| this.operand(value, &Scope::default()))?;
            self.require_bound(given | bits(ends(self).into_iter().flatten()), HELP)?;
            let variable = self.declare(name, Role::Free)?;
            self.facts(variable).kinds = value.kinds;
            given |= bits([variable]);
            lets.push((variable, value.term));
        }
        let parts = written.guards.iter().flat_map(conjuncts);
        let conditions = every(parts.map(|part| self.formula(part, &Scope::default())))?;
        let ends = ends(self);
        self.require_bound(given | of_patterns | bits(ends.into_iter().flatten()), HELP)?;
        let parameters =
            every(declared.parameters[..declared.parameters.len() - ENDS.len()].iter().map(|parameter| {
                let (name, variables) = (&parameter.name, &self.draft.variables);
                variables.named(&name.text).filter(|&id| given & bits([id]) != 0).map_or_else(
                    || {
                        self.fail(
                            Diagnostic::new(name.span, format!("nothing gives `{}` a value", name.text)).help(HELP),
                        )
                    },
                    Ok,
                )
            }))?;
        let frame = Property {
            across_processes: written.across_processes,
            variables: self.draft.variables.declared().cloned().collect(),
            alphabet: self.draft.alphabet.clone(),
            ..Property::bare(
                &written.name.text,
                self.lowerer.sources.origin(written.name.span),
                Body::Rules(Rules::default()),
            )
        };
        let mut interval =
            Definition { event, frame, left, right, parameters, ends, lets, longest: i64::MAX, conditions };
        self.find_longest(&mut interval);
        Ok(interval)
    }

    fn part(&mut self, written: &'a Expression) -> Lowered<PatternId> {
        let pattern = self.binding_pattern(written)?;
        if self.draft.alphabet[pattern.0].event <= EventId::SHUTDOWN {
            return self.fail(Diagnostic::new(written.span, "`startup` and `shutdown` cannot be part of an interval"));
        }
        Ok(pattern)
    }

    /// Takes each `end - begin <= constant` out of the guard, since it says when a part is too old to keep.
    fn find_longest(&self, interval: &mut Definition) {
        let (of_left, of_right) = match interval.right {
            Some((Link::Unless(_), _)) => return,
            Some((Link::With(Relation::Before | Relation::Meet), right)) => {
                (self.end_of(interval.left, 0), self.end_of(right, 1))
            }
            _ => (None, None),
        };
        let [begins, ends] = [[interval.ends[0], of_left], [interval.ends[1], of_right]];
        let is_among =
            |term: &Term, all: [Option<_>; 2]| matches!(*term, Term::Variable(id) if all.contains(&Some(id)));
        let bound = |condition: &Formula| match condition {
            Formula::Compare(
                order @ (Comparison::Less | Comparison::LessOrEqual),
                Term::Arithmetic(Arithmetic::SubtractDecimals, end, begin),
                Term::Literal(seconds),
            ) if is_among(end, ends) && is_among(begin, begins) => Some(
                ((constant::real(seconds) * 1e9).round() as i64).saturating_sub((*order == Comparison::Less).into()),
            ),
            _ => None,
        };
        interval.longest = interval.conditions.iter().filter_map(bound).min().unwrap_or(i64::MAX);
        interval.conditions.retain(|condition| bound(condition).is_none());
    }

    /// The variable that a pattern of an interval has for one of its [`ENDS`].
    fn end_of(&self, pattern: PatternId, which: usize) -> Option<VariableId> {
        let pattern = &self.draft.alphabet[pattern.0];
        match pattern.arguments.last_chunk::<2>().filter(|_| self.lowerer.events[pattern.event.0].is_interval())?[which]
        {
            Argument::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}
