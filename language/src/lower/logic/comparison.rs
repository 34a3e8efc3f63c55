//! Comparisons, and the kinds of value that they and arithmetic accept.

use super::kinds::Kinds;
use super::scope::{Node, Place};
use super::term::Operand;
use super::{Expander, Lowered, constant};
use crate::diagnostic::Diagnostic;
use crate::formula::{Comparison, Formula, Term};
use crate::property::VariableId;
use crate::syntax::{Binary, Expression};
use crate::value::{Literal, Type};

impl<'a> Expander<'_, 'a> {
    pub(super) fn comparison(
        &mut self,
        operator: Binary,
        sides: [&'a Expression; 2],
        node: &Node<'a>,
    ) -> Lowered<Formula> {
        let [left, right] = sides;
        let (comparison, sides) = match operator {
            Binary::Equal => (Comparison::Equal, sides),
            Binary::NotEqual => (Comparison::NotEqual, sides),
            Binary::Less => (Comparison::Less, sides),
            Binary::LessOrEqual => (Comparison::LessOrEqual, sides),
            Binary::Greater => (Comparison::Less, [right, left]),
            _ => (Comparison::LessOrEqual, [right, left]),
        };
        let is_ordered = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
        let mut side = |written| {
            let side = self.resolve(written, &node.scope)?;
            self.below(1, |this| this.operand_of(side, is_ordered))
        };
        let (left, right) = (side(sides[0]), side(sides[1]));
        let (left, right) = (left?, right?);
        let [left_type, right_type] = [&left, &right].map(|side| self.type_of(&side.term).filter(|_| !is_ordered));
        self.compare(comparison, self.beside(left, right_type), self.beside(right, left_type), node.place)
    }

    fn beside(&self, side: Operand, ty: Option<Type>) -> Operand {
        let text = if let Term::Literal(literal) = &side.term { self.as_qtl_text(literal, ty) } else { None };
        let place = side.place;
        text.map_or(side, |text| Operand::known(text.into(), place))
    }

    /// A value where a condition is wanted.
    pub(super) fn condition(&mut self, node: Node<'a>) -> Lowered<Formula> {
        let place = node.place;
        let value = self.below(1, |this| this.operand_of(node, false))?;
        if value.kinds.meets(Kinds::BOOL) {
            return self.compare(Comparison::Equal, value, Operand::known(Literal::Bool(true).into(), place), place);
        }
        let diagnostic = place.error(format!("expected a condition, found {}", value.kinds));
        self.fail(self.with_type(diagnostic, &value.term).help("compare it, as in `x != 0`"))
    }

    fn compare(&mut self, comparison: Comparison, left: Operand, right: Operand, place: Place) -> Lowered<Formula> {
        if matches!(comparison, Comparison::Less | Comparison::LessOrEqual) {
            self.require_numbers([&left, &right], "ordered")?;
        } else if !left.kinds.meets(right.kinds) {
            let mut diagnostic = place.error(format!("{} is never equal to {}", left.kinds, right.kinds));
            if [&left, &right].into_iter().any(|side| self.type_of(&side.term) == Some(Type::Pointer)) {
                diagnostic = diagnostic.help("a pointer is a number, and a null pointer is `0`");
            }
            return self.fail(self.with_type(self.with_type(diagnostic, &left.term), &right.term));
        }
        if counts_ahead(&left.term) && counts_ahead(&right.term) {
            return self.refuse(place, "only one side of a comparison can be a `count` that looks to the future");
        }
        self.draft.comparisons.push(place);
        let (left_type, right_type) = (self.type_of(&left.term), self.type_of(&right.term));
        Ok(Formula::Compare(comparison, rounded(left.term, right_type), rounded(right.term, left_type)))
    }

    fn type_of(&self, term: &Term) -> Option<Type> {
        let &Term::Variable(VariableId(index)) = term else { return None };
        self.trial.variables.0.get(index)?.variable.ty
    }

    fn with_type(&self, diagnostic: Diagnostic, term: &Term) -> Diagnostic {
        let &Term::Variable(VariableId(index)) = term else { return diagnostic };
        match self.trial.variables.0.get(index) {
            Some(facts) => diagnostic.related(facts.typed_at.unwrap_or(facts.span), "the variable gets its type here"),
            None => diagnostic,
        }
    }

    /// A term that is only a part of a side of a comparison.
    pub(super) fn inner_term(&mut self, operand: Operand) -> Lowered<Term> {
        if !counts_ahead(&operand.term) {
            return Ok(operand.term);
        }
        let diagnostic = operand.place.error("a `count` that looks to the future can only be compared");
        self.fail(diagnostic.help("make it one whole side of the comparison"))
    }

    pub(super) fn require_numbers(&mut self, operands: [&Operand; 2], done: &str) -> Lowered<()> {
        let Some(operand) = operands.into_iter().find(|operand| !operand.kinds.meets(Kinds::NUMBER)) else {
            return Ok(());
        };
        let diagnostic = operand.place.error(format!("only numbers can be {done}, but this is {}", operand.kinds));
        self.fail(self.with_type(diagnostic, &operand.term))
    }
}

/// No `f32` is 0.1, so beside one that means the nearest.
fn rounded(term: Term, beside: Option<Type>) -> Term {
    match (&term, beside) {
        (Term::Literal(literal), Some(Type::Single)) => constant::fit(literal, beside).map_or(term, Term::Literal),
        _ => term,
    }
}

fn counts_ahead(term: &Term) -> bool {
    matches!(term, Term::Count(_, formula) if formula.looks_ahead())
}
