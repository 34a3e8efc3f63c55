//! Turns formulas into nodes.

use language::formula::{Formula, Interval, Tense, Term};
use language::guarding::unguarded;
use language::property::{Pattern, Recursion as Written, RecursionId};

use super::hoisting::hoisted;
use super::nodes::{Expression, Kept, Node, NodeId, Nodes, Recursion};
use super::ordering::{apart, order};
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
            Formula::Recursive(_, id, arguments) => (Node::Recur(*id, self.terms(arguments)), false),
            Formula::Previous(inner) if let Formula::Recursive(Tense::Past, id, arguments) = &**inner => {
                (Node::Recall(*id, self.terms(arguments)), false)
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
            Formula::Once(bounds, inner) => return self.since(*bounds, &Formula::Constant(true), inner, false),
            Formula::SinceEarlier(Interval::ANY, left, right) => {
                let before = Formula::Previous(Formula::Since(Interval::ANY, left.clone(), right.clone()).into());
                (Node::Junction(true, vec![self.formula(left), self.formula(&before)]), false)
            }
            Formula::Since(bounds, left, right) => return self.since(*bounds, left, right, false),
            Formula::SinceEarlier(bounds, left, right) => return self.since(*bounds, left, right, true),
            Formula::Historically(bounds, inner) => {
                (Node::Not(self.since(*bounds, &Formula::Constant(true), &Formula::Not(inner.clone()), false)), false)
            }
        };
        let id = self.add(node);
        if is_negated { self.add(Node::Not(id)) } else { id }
    }

    fn since(&mut self, bounds: Interval, left: &Formula, right: &Formula, is_strict: bool) -> NodeId {
        let operator = if is_strict { Formula::SinceEarlier } else { Formula::Since };
        let is_unbounded = |operand| self.alphabet.is_some_and(|alphabet| !unguarded(operand, alphabet).is_empty());
        let looks_ahead = self.alphabet.is_some() && (left.looks_ahead() || right.looks_ahead());
        if !looks_ahead
            && !is_unbounded(left)
            && is_unbounded(right)
            && let Some(better) = hoisted(left, right, |right| operator(bounds, left.clone().into(), right.into()))
        {
            return self.formula(&better);
        }
        let is_replayed = looks_ahead || is_unbounded(left) || is_unbounded(right);
        let plain = self.alphabet.filter(|_| !is_replayed && bounds == Interval::ANY);
        let kept = if let Some((earlier, later, link)) = plain.and_then(|alphabet| order(left, right, alphabet)) {
            self.add(Node::Constant(true));
            Kept::Order { earlier: self.formula(&earlier), later: self.formula(&later), link }
        } else if let Some(parts) = plain.and_then(|alphabet| apart(left, right, alphabet)) {
            return self.formula(&parts);
        } else if is_replayed {
            Kept::Replayed
        } else {
            Kept::Table
        };
        let node = Node::Since { bounds, left: self.formula(left), right: self.formula(right), is_strict, kept };
        self.add(node)
    }

    /// Adds the next recursion of an unfolded property.
    pub fn recursion(&mut self, Written { parameters, body }: &Written, tense: Tense) {
        let (id, mut body) = (RecursionId(self.nodes.recursions.len()), self.formula(body));
        if tense == Tense::Past {
            // With its own last truth taken out, only what an event changes is left to work out.
            let before = self.add(Node::Recall(id, parameters.iter().copied().map(Expression::Variable).collect()));
            let [left, fresh] = [true, false].map(|truth| self.supposing(body, before, truth));
            let was_false = self.add(Node::Not(before));
            let is_no_toggle = self.add(Node::Junction(false, vec![left, was_false]));
            let right = if left == fresh { fresh } else { self.add(Node::Junction(true, vec![fresh, is_no_toggle])) };
            body = self.add(Node::Since { bounds: Interval::ANY, left, right, is_strict: false, kept: Kept::Table });
        }
        self.nodes.recursions.push(Recursion { parameters: parameters.clone(), tense, body });
    }

    /// A node with a part of it replaced by a truth, outside temporal operators.
    fn supposing(&mut self, id: NodeId, part: NodeId, truth: bool) -> NodeId {
        let whole = self.nodes[id].clone();
        let mut inside = |inner| self.supposing(inner, part, truth);
        let node = match whole {
            _ if id == part => Node::Constant(truth),
            Node::Not(inner) => Node::Not(inside(inner)),
            Node::Junction(all, operands) => Node::Junction(all, operands.into_iter().map(inside).collect()),
            Node::Forall(variable, inner) => Node::Forall(variable, inside(inner)),
            _ => return id,
        };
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
            other if matches!(other, Node::Compare(..)) || other.is_replayed() => {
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
            Term::Call(function, arguments) => Expression::Call(*function, self.terms(arguments)),
        }
    }

    fn terms(&mut self, terms: &[Term]) -> Vec<Expression> {
        terms.iter().map(|term| self.term(term)).collect()
    }
}
