//! Moves comparisons out of past operators.
//!
//! `once exists b . bid(b) and b > a` would have to remember a truth for every `a`. A variable's value is the same at all
//! times, so `exists b . once bid(b) and b > a` says the same, and remembers only the bids.

use language::formula::{Formula, Term};

/// What `left since right` is with one more layer of `right` outside it, if that can be. `since` joins `left` to another.
pub fn hoisted(left: &Formula, right: &Formula, since: impl Fn(Formula) -> Formula) -> Option<Formula> {
    match outermost(right) {
        rigid if is_rigid(&rigid) => Some(Formula::And(vec![since(Formula::Constant(true)), rigid])),
        Formula::Exists(variable, inner) => Some(Formula::Exists(variable, Box::new(since(*inner)))),
        // A large left side is not worth copying.
        Formula::Or(ways) if left.operands().iter().all(|inner| inner.operands().is_empty()) => {
            Some(Formula::Or(ways.into_iter().map(since).collect()))
        }
        Formula::And(operands) => {
            let (rigid, rest): (Vec<_>, Vec<_>) = operands.into_iter().flat_map(conjuncts).partition(is_rigid);
            (!rigid.is_empty()).then(|| Formula::And([since(Formula::And(rest))].into_iter().chain(rigid).collect()))
        }
        _ => None,
    }
}

/// Whether it is the same at every event.
fn is_rigid(formula: &Formula) -> bool {
    match formula {
        Formula::Compare(_, left, right) => [left, right].into_iter().flat_map(Term::formulas).next().is_none(),
        Formula::Not(_) | Formula::And(_) | Formula::Or(_) => formula.operands().into_iter().all(is_rigid),
        _ => false,
    }
}

pub fn conjuncts(formula: Formula) -> Vec<Formula> {
    match outermost(&formula) {
        Formula::And(operands) => operands.into_iter().flat_map(conjuncts).collect(),
        _ => vec![formula],
    }
}

/// The same formula, with a leading `not` moved inside `and`, `or` and `forall`.
fn outermost(formula: &Formula) -> Formula {
    let not = |inner: &Formula| Formula::Not(Box::new(inner.clone()));
    let Formula::Not(inner) = formula else { return formula.clone() };
    match &**inner {
        Formula::Not(twice) => outermost(twice),
        Formula::And(operands) => Formula::Or(operands.iter().map(not).collect()),
        Formula::Or(operands) => Formula::And(operands.iter().map(not).collect()),
        Formula::Forall(variable, body) => Formula::Exists(*variable, Box::new(not(body))),
        _ => formula.clone(),
    }
}
