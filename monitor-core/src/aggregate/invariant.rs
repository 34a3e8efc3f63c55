//! `assert always F`, where `F` reads a `let`. It is about the present event alone, so it is no more than a guard.

use language::formula::{Comparison, Formula, Term};
use language::property::{Property, Quantifier};
use language::value::Literal;

use crate::alphabet::{Alphabet, topic};
use crate::atom::Atoms;
use crate::body::{Body, Cause, Turn};
use crate::formula::{Evaluator, Lowering, NodeId, Nodes, Program};
use crate::table::{Mask, Topics};
use crate::{Refused, Verdict};

pub struct Invariant {
    pub program: Program,
    pub root: NodeId,
    keeps_checking: bool,
    topics: Topics,
    unbound_at_failure: Mask,
}

impl Invariant {
    pub fn new(
        formula: &Formula,
        property: &Property,
        alphabet: &Alphabet,
        atoms: &mut Atoms,
    ) -> Result<Self, Refused> {
        let mut nodes = Nodes::default();
        let root = Lowering { nodes: &mut nodes, atoms, alphabet: None }.formula(&lenient(formula, true, property));
        let matchers = || {
            alphabet.matchers.iter().filter(|own| !property.is_query() && !property.tallied.stepless.contains(&own.id))
        };
        Ok(Self {
            program: Program::of_conditions(&nodes, property, alphabet)?,
            root,
            keeps_checking: property.quantifiers.iter().all(|&quantifier| quantifier == Quantifier::Each),
            topics: matchers().fold(0, |topics, matcher| topics | topic(matcher.id)),
            unbound_at_failure: matchers().fold(0, |unbound, matcher| unbound | !matcher.mask),
        })
    }
}

/// A comparison of a `let` that has no value gets the truth that `suits` the assertion. So the greatest of no samples
/// passes no bound, and neither does an aggregate that rests on an unknown past. A test for `null` is excused only
/// by an unknown past.
fn lenient(formula: &Formula, suits: bool, property: &Property) -> Formula {
    let each = |operands: &[Formula]| operands.iter().map(|operand| lenient(operand, suits, property)).collect();
    match formula {
        Formula::Not(inner) => Formula::Not(Box::new(lenient(inner, !suits, property))),
        Formula::And(operands) => Formula::And(each(operands)),
        Formula::Or(operands) => Formula::Or(each(operands)),
        _ if property.lets_compared(formula).is_empty() => formula.clone(),
        _ => {
            let null = || Term::Literal(Literal::Null);
            let asks_for_null = matches!(formula, Formula::Compare(Comparison::Equal | Comparison::NotEqual, left, right)
                if *left == null() || *right == null());
            // Both are false of a `let` that is unknown.
            let tests = &[Comparison::NotEqual, Comparison::Equal][..=usize::from(asks_for_null)];
            let counts =
                |id| Formula::Or(tests.iter().map(|&it| Formula::Compare(it, Term::Variable(id), null())).collect());
            let all_count = Formula::And(property.lets_compared(formula).into_iter().map(counts).collect());
            match suits {
                true => Formula::Or(vec![formula.clone(), Formula::Not(all_count.into())]),
                false => Formula::And(vec![formula.clone(), all_count]),
            }
        }
    }
}

impl Body for Invariant {
    /// Whether it has failed for good.
    type State = bool;

    fn unbound_at_failure(&self) -> Mask {
        self.unbound_at_failure
    }

    fn begin(&self, _: &mut bool, _: &mut Turn<'_>) {}

    /// The aggregates have put the slice in scope.
    #[inline]
    fn step(&self, has_failed: &mut bool, turn: &mut Turn<'_>) -> bool {
        if !*has_failed && !Evaluator::new(&self.program, turn).holds(self.root) {
            *has_failed = !self.keeps_checking;
            turn.fail(Cause::Refuted);
        }
        false
    }

    fn end(&self, _: &bool, _: &mut Turn<'_>) {}

    fn verdict(&self, &has_failed: &bool) -> Verdict {
        if has_failed { Verdict::False } else { Verdict::PresumablyTrue }
    }

    #[inline]
    fn interests(&self, &has_failed: &bool) -> Topics {
        if has_failed { 0 } else { self.topics }
    }
}
