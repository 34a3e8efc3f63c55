//! Formulas, and the conditions of guards and actions.

use super::recursion::Passage;
use super::scope::{Meaning, Node, Place, Scope};
use super::{Constant, Context, Expander, Lowered, every};
use crate::formula::Formula;
use crate::property::{Role, VariableId};
use crate::resolve;
use crate::syntax::{Binary, Binder, Expression, Name, Temporal, Term, Unary};
use crate::value::Literal;

impl<'a> Expander<'_, 'a> {
    pub(super) fn formula(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Formula> {
        let node = self.resolve_to_recursion(written, scope)?;
        self.below(1, |this| this.formula_of(node))
    }

    /// As [`Self::resolve`], but it stops at a `def` that uses itself.
    pub(super) fn resolve_to_recursion(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Node<'a>> {
        self.stops_at_recursion = true;
        let node = self.resolve(written, scope);
        self.stops_at_recursion = false;
        node
    }

    pub(super) fn formula_of(&mut self, node: Node<'a>) -> Lowered<Formula> {
        match node.meaning {
            Meaning::Constant(Constant { literal: Literal::Bool(truth), .. }) => Ok(Formula::Constant(truth)),
            Meaning::Unknown(name) if self.is_in_formula() && !self.is_unread(name) => self.event(&node),
            Meaning::Event(..) => self.event(&node),
            Meaning::Recursive(def, arguments) => self.recursive(def, arguments, &node),
            Meaning::Operator("not", inner) => self.not(inner, &node.scope),
            Meaning::Operator("count", _) => self.condition(node),
            Meaning::Operator(word, inner) => match Temporal::prefix(word) {
                Some(operator) => self.temporal(operator, None, std::slice::from_ref(inner), &node),
                None => self.regex_in_formula(&node),
            },
            Meaning::Other(term) => self.compound(term, node),
            _ => self.condition(node),
        }
    }

    fn compound(&mut self, term: &'a Term, node: Node<'a>) -> Lowered<Formula> {
        match term {
            Term::Unary(Unary::Not, inner) => self.not(inner, &node.scope),
            Term::Chain(operator @ (Binary::And | Binary::Or), operands) => {
                self.junction(*operator, operands, &node.scope)
            }
            Term::Implies(premise, conclusion) => self.implication(premise, conclusion, &node.scope),
            Term::Equivalent(left, right) => self.equivalence([left, right], &node.scope),
            Term::Binary(operator, left, right) if operator.is_comparison() => {
                self.comparison(*operator, [left, right], &node)
            }
            Term::Temporal(operator, bounds, operands) => self.temporal(*operator, bounds.as_deref(), operands, &node),
            Term::Quantified(binder, variables, body) => self.quantified(*binder, variables, body, &node),
            Term::AfterMatch(regex, after) => self.after_match(regex, after, &node),
            Term::Chain(..) | Term::Unary(Unary::Complement, _) if self.is_in_formula() => self.regex_in_formula(&node),
            Term::Sequence(_) | Term::Repeat(..) => self.regex_in_formula(&node),
            _ => self.condition(node),
        }
    }

    fn event(&mut self, node: &Node<'a>) -> Lowered<Formula> {
        self.require_formula(node.place, "an event pattern")?;
        self.pattern(node, false).map(Formula::Event)
    }

    fn not(&mut self, inner: &'a Expression, scope: &Scope<'a>) -> Lowered<Formula> {
        Ok(Formula::Not(Box::new(self.formula(inner, scope)?)))
    }

    fn junction(&mut self, operator: Binary, written: &'a [Expression], scope: &Scope<'a>) -> Lowered<Formula> {
        every(written.iter().map(|operand| self.formula(operand, scope))).map(|operands| join(operator, operands))
    }

    fn implication(
        &mut self,
        premise: &'a Expression,
        conclusion: &'a Expression,
        scope: &Scope<'a>,
    ) -> Lowered<Formula> {
        self.doubt_premise(premise);
        let (unless, conclusion) = (self.below(1, |this| this.not(premise, scope)), self.formula(conclusion, scope));
        Ok(join(Binary::Or, vec![unless?, conclusion?]))
    }

    fn quantified(
        &mut self,
        binder: Binder,
        names: &'a [Name],
        body: &'a Expression,
        node: &Node<'a>,
    ) -> Lowered<Formula> {
        self.require_formula(node.place, "a quantifier")?;
        let (variables, body) = self.bind(names, body, &node.scope)?;
        self.draft.seen.extend(variables.iter().filter(|_| matches!(binder, Binder::ForallSeen | Binder::ExistsSeen)));
        let quantify =
            if matches!(binder, Binder::Forall | Binder::ForallSeen) { Formula::Forall } else { Formula::Exists };
        Ok(variables.into_iter().rfold(body, |body, variable| quantify(variable, Box::new(body))))
    }

    /// Lowers a formula with a fresh variable for each name.
    pub(super) fn bind(
        &mut self,
        names: &'a [Name],
        body: &'a Expression,
        scope: &Scope<'a>,
    ) -> Lowered<(Vec<VariableId>, Formula)> {
        let variables = names.iter().map(|name| self.declare(name, Role::Bound)).collect::<Lowered<Vec<_>>>()?;
        let scope = scope.with(&variables);
        resolve::distinct(names, self.lowerer.diagnostics);
        Ok((variables, self.below(names.len() - 1, |this| this.formula(body, &scope))?))
    }

    fn after_match(&mut self, regex: &'a Expression, after: &'a Expression, node: &Node<'a>) -> Lowered<Formula> {
        self.require_formula(node.place, "`|=>`")?;
        let (regex, after) =
            (self.regex(regex, &node.scope), self.through(Passage::AHEAD, |this| this.formula(after, &node.scope)));
        Ok(Formula::AfterMatch(regex?, Box::new(after?)))
    }

    fn regex_in_formula(&mut self, node: &Node<'a>) -> Lowered<Formula> {
        let help = match node.meaning {
            Meaning::Other(Term::Chain(Binary::BitOr, _)) => "`|` is written `or` in a formula",
            Meaning::Other(Term::Chain(..)) => "`&` is written `and` in a formula",
            Meaning::Other(Term::Unary(..)) => "`~` is written `not` in a formula",
            _ => "a pattern goes after `match` or `never`, or in `{ R } |=> F`",
        };
        self.fail(node.place.error("expected a formula, found a pattern").help(help))
    }

    fn is_in_formula(&self) -> bool {
        matches!(self.context, Context::Formula | Context::Def)
    }

    pub(super) fn require_formula(&mut self, place: Place, construct: &str) -> Lowered<()> {
        let (owner, help) = match self.context {
            Context::Formula | Context::Def => return Ok(()),
            Context::Guard => ("a guard", "a guard only compares values; use a state or a `var` to remember events"),
            Context::Action => ("an action", "an action only computes with values"),
            Context::Let => ("a `let`", "a `let` computes with aggregates, such as `count(opened(_))`"),
            Context::Aggregate => ("the condition of an aggregate", "it only compares values; `or` joins patterns"),
            Context::Constant(rule) => ("a constant", rule),
        };
        self.fail(place.error(format!("{owner} cannot have {construct}")).help(help))
    }
}

/// `and` or `or`, with no operand that is the same again.
fn join(operator: Binary, operands: Vec<Formula>) -> Formula {
    let flat = operands.into_iter().flat_map(|operand| match (operator, operand) {
        (Binary::And, Formula::And(inner)) | (Binary::Or, Formula::Or(inner)) => inner,
        (_, other) => vec![other],
    });
    if operator == Binary::And { Formula::And(flat.collect()) } else { Formula::Or(flat.collect()) }
}
