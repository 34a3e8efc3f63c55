//! Temporal operators and their time bounds.

use super::recursion::Passage;
use super::scope::{Node, Place, Scope};
use super::{Constant, Expander, Lowered, every};
use crate::formula::{Formula, Interval};
use crate::limits;
use crate::source::Span;
use crate::syntax::{Bounds, Expression, Temporal};
use crate::value::Literal;
use crate::variables::free_variables;

impl<'a> Expander<'_, 'a> {
    pub(super) fn temporal(
        &mut self,
        operator: Temporal,
        bounds: Option<&'a Bounds>,
        operands: &'a [Expression],
        node: &Node<'a>,
    ) -> Lowered<Formula> {
        self.require_formula(node.place, "a temporal operator")?;
        self.refuse_subtraction(node, operands[0].span)?;
        let bounds = bounds.map_or(Ok(Interval::ANY), |bounds| self.interval(bounds, &node.scope));
        let operands = self.through(Passage::of(operator), |this| {
            every(operands.iter().map(|operand| this.formula(operand, &node.scope)))
        });
        let formula = apply(operator, bounds?, operands?);
        if Passage::of(operator).looks_back {
            self.limit_variables(&formula, node.place)?;
        }
        Ok(formula)
    }

    /// `previous - 1 < x` could start with an operator, or with a variable of that name.
    fn refuse_subtraction(&mut self, node: &Node<'a>, operand: Span) -> Lowered<()> {
        let text = |span| self.lowerer.sources.text(span).unwrap_or_default();
        let word = text(Span { end: operand.start, ..node.place.span }).trim_matches(['(', ' ', '\t', '\n']);
        let is_value =
            |word| self.variable(word, &node.scope).is_some() || self.names_in(&node.scope).any(|name| name == word);
        if text(operand).starts_with('-') && is_value(word) {
            let diagnostic = node.place.error(format!("`{word}` could be the operator or the variable"));
            return self.fail(diagnostic.help("put the variable in backticks, or the operand in parentheses"));
        }
        Ok(())
    }

    pub(super) fn interval(&mut self, Bounds { from, to }: &'a Bounds, scope: &Scope<'a>) -> Lowered<Interval> {
        let least = self.time(from, scope);
        let Some(to) = to else { return Ok(Interval { from: least?, ..Interval::ANY }) };
        let greatest = self.time(to, scope);
        if least? > greatest? {
            return self.refuse(scope.place(from.span.to(to.span)), "the first bound is greater than the second");
        }
        Ok(Interval { from: least?, to: greatest? })
    }

    fn time(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<i64> {
        let (value, place) = self.placed_constant(written, scope, "a time bound is a constant, or `..` for none")?;
        match value {
            Constant { nanoseconds: Some(nanoseconds @ 0..), .. } => Ok(nanoseconds as i64),
            Constant { nanoseconds: Some(_), .. } => self.refuse(place, "a time bound cannot be negative"),
            Constant { literal: Literal::Integer(0), .. } => Ok(0),
            _ => self.fail(
                place.error("a time bound needs a unit").help("the units are `ns`, `us`, `ms`, `s`, `min` and `h`"),
            ),
        }
    }

    fn limit_variables(&mut self, past: &Formula, place: Place) -> Lowered<()> {
        if free_variables(past, &self.draft.alphabet).count_ones() as usize <= limits::PAST_VARIABLES {
            return Ok(());
        }
        let limit = limits::PAST_VARIABLES;
        self.refuse(place, &format!("a past operator may use at most {limit} variables that are bound outside it"))
    }
}

fn apply(operator: Temporal, bounds: Interval, mut operands: Vec<Formula>) -> Formula {
    let mut next = || Box::new(operands.remove(0));
    match operator {
        Temporal::Always => Formula::Always(bounds, next()),
        Temporal::Eventually => Formula::Eventually(bounds, next()),
        Temporal::Next => Formula::Next(next()),
        Temporal::WeakNext => Formula::WeakNext(next()),
        Temporal::Previous => Formula::Previous(next()),
        Temporal::Once => Formula::Once(bounds, next()),
        Temporal::Historically => Formula::Historically(bounds, next()),
        Temporal::Until => Formula::Until(bounds, next(), next()),
        Temporal::Unless => Formula::Unless(next(), next()),
        Temporal::Since => Formula::Since(bounds, next(), next()),
        Temporal::SinceEarlier => Formula::SinceEarlier(bounds, next(), next()),
    }
}
