//! Turns formulas into nodes.

use language::formula::{Formula, Interval, Term};
use language::guarding::unguarded;
use language::property::Pattern;

use super::hoisting::hoisted;
use super::nodes::{Expression, Node, NodeId, Nodes};
use crate::atom::Atoms;

pub struct Lowering<'a> {
    pub nodes: &'a mut Nodes,
    pub atoms: &'a mut Atoms,
    /// Given if past operators are to have tables, and should be put in the form that suits those.
    pub alphabet: Option<&'a [Pattern]>,
}

impl Lowering<'_> {
    pub fn add(&mut self, node: Node) -> NodeId {
        match node {
            Node::Not(inner) if let Node::Not(twice) = self.nodes[inner] => twice,
            Node::Not(inner) if let Node::Constant(truth) = self.nodes[inner] => self.add(Node::Constant(!truth)),
            _ => self.nodes.add(node),
        }
    }

    fn negated(&mut self, formula: &Formula) -> NodeId {
        let inner = self.formula(formula);
        self.add(Node::Not(inner))
    }

    pub fn formula(&mut self, formula: &Formula) -> NodeId {
        let truth = |this: &mut Self| this.add(Node::Constant(true));
        let (node, is_negated) = match formula {
            Formula::Constant(truth) => (Node::Constant(*truth), false),
            Formula::Event(pattern) => (Node::Event(*pattern), false),
            Formula::Compare(comparison, left, right) => {
                (Node::Compare(*comparison, Box::new([self.term(left), self.term(right)])), false)
            }
            Formula::Not(inner) => return self.negated(inner),
            Formula::And(operands) | Formula::Or(operands) => {
                let operands = operands.iter().map(|operand| self.formula(operand)).collect();
                (Node::Junction(matches!(formula, Formula::And(_)), operands), false)
            }
            Formula::Forall(variable, inner) => (Node::Forall(*variable, self.formula(inner)), false),
            Formula::Exists(variable, inner) => (Node::Forall(*variable, self.negated(inner)), true),
            Formula::Next(inner) => (Node::Next(self.formula(inner)), false),
            Formula::WeakNext(inner) => (Node::Next(self.negated(inner)), true),
            Formula::Always(bounds, inner) => (Node::Until(*bounds, truth(self), self.negated(inner)), true),
            Formula::Eventually(bounds, inner) => (Node::Until(*bounds, truth(self), self.formula(inner)), false),
            Formula::Until(bounds, left, right) => {
                (Node::Until(*bounds, self.formula(left), self.formula(right)), false)
            }
            Formula::Unless(left, right) => {
                let (not_left, not_right) = (self.negated(left), self.negated(right));
                (Node::Until(Interval::ANY, not_right, self.add(Node::Junction(true, vec![not_left, not_right]))), true)
            }
            Formula::AfterMatch(regex, then) => {
                let known = self.nodes.regexes.iter().position(|known| known == regex);
                self.nodes.regexes.extend(known.is_none().then(|| regex.clone()));
                (
                    Node::AfterMatch(known.unwrap_or(self.nodes.regexes.len().saturating_sub(1)), self.formula(then)),
                    false,
                )
            }
            Formula::Previous(inner) => {
                let node = self.formula(inner);
                let has_count = inner.any(&|part| matches!(part, Formula::Compare(..)) && !part.operands().is_empty());
                match self.alphabet {
                    Some(_) if inner.looks_ahead() => (Node::Previous { inner: node, replayed: true }, false),
                    Some(alphabet) if !has_count || !unguarded(inner, alphabet).is_empty() => {
                        return self.previous(node);
                    }
                    _ => (Node::Previous { inner: node, replayed: false }, false),
                }
            }
            Formula::Once(bounds, inner) => return self.since(*bounds, &Formula::Constant(true), inner),
            Formula::Since(bounds, left, right) => return self.since(*bounds, left, right),
            Formula::Historically(bounds, inner) => {
                (Node::Not(self.since(*bounds, &Formula::Constant(true), &Formula::Not(inner.clone()))), false)
            }
        };
        let id = self.add(node);
        if is_negated { self.add(Node::Not(id)) } else { id }
    }

    fn since(&mut self, bounds: Interval, left: &Formula, right: &Formula) -> NodeId {
        let is_unbounded = |operand| self.alphabet.is_some_and(|alphabet| !unguarded(operand, alphabet).is_empty());
        let looks_ahead = self.alphabet.is_some() && (left.looks_ahead() || right.looks_ahead());
        if !looks_ahead
            && !is_unbounded(left)
            && is_unbounded(right)
            && let Some(better) = hoisted(bounds, left, right)
        {
            return self.formula(&better);
        }
        let replayed = looks_ahead || is_unbounded(left) || is_unbounded(right);
        let node = Node::Since { bounds, left: self.formula(left), right: self.formula(right), replayed };
        self.add(node)
    }

    /// Moves `previous` inwards, to patterns and `since`, so that no table is a copy of a join of others.
    fn previous(&mut self, inner: NodeId) -> NodeId {
        let then = match self.nodes[inner].clone() {
            Node::Not(operand) => Node::Not(self.previous(operand)),
            Node::Junction(all, operands) => {
                Node::Junction(all, operands.into_iter().map(|operand| self.previous(operand)).collect())
            }
            Node::Forall(variable, operand) => Node::Forall(variable, self.previous(operand)),
            ref compare @ Node::Compare(..) if compare.operands().is_empty() => compare.clone(),
            Node::Compare(..) | Node::Previous { replayed: true, .. } | Node::Since { replayed: true, .. } => {
                return self.add(Node::Previous { inner, replayed: true });
            }
            _ => return self.add(Node::Previous { inner, replayed: false }),
        };
        let (truth, then) = (self.add(Node::Constant(true)), self.add(then));
        // At the first event every `previous` is false, as it is on an empty slice.
        if self.nodes.holds_when_empty(then) == Some(false) {
            return then;
        }
        let has_begun = self.add(Node::Previous { inner: truth, replayed: false });
        self.add(Node::Junction(true, vec![has_begun, then]))
    }

    pub fn term(&mut self, term: &Term) -> Expression {
        match term {
            Term::Literal(literal) => Expression::Constant(self.atoms.of_literal(literal)),
            Term::Variable(variable) => Expression::Variable(*variable),
            Term::Arithmetic(operation, left, right) => {
                Expression::Arithmetic(*operation, Box::new([self.term(left), self.term(right)]))
            }
            Term::Truth(formula) => Expression::Truth(self.formula(formula)),
            Term::Count(variable, formula) => Expression::Count(*variable, self.formula(formula)),
            Term::Call(function, arguments) => {
                Expression::Call(*function, arguments.iter().map(|argument| self.term(argument)).collect())
            }
        }
    }
}
