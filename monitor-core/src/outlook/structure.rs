//! The outlook of a formula that has no automaton, from its shape alone. In doubt, anything can happen.

use language::formula::{Comparison, Formula, Interval, Term};
use language::property::Semantics;

use super::Outlook;

/// The search for `F or not F` is quadratic.
const MOST_COMPARED: usize = 64;

pub fn outlook(formula: &Formula, semantics: Semantics) -> Outlook {
    let [can_fail_early, can_hold_early] = [false, true].map(|truth| can_settle(formula, truth));
    let (can_fail, can_hold) = match (semantics, constant(formula)) {
        (Semantics::Weak | Semantics::Ltl3, constant) => (can_fail_early && constant != Some(true), true),
        (Semantics::Strong, constant) => (true, can_hold_early && constant != Some(false)),
        (_, constant) => (constant != Some(true), constant != Some(false)),
    };
    Outlook { can_fail, can_hold, can_settle: can_fail_early || can_hold_early, ..Outlook::default() }
}

/// The truth that it has at every event of every slice, and on an empty one.
fn constant(formula: &Formula) -> Option<bool> {
    use Formula::*;
    match formula {
        Constant(truth) => Some(*truth),
        Compare(Comparison::NotEqual | Comparison::Less, left @ Term::Variable(_), right) if left == right => {
            Some(false)
        }
        Compare(Comparison::Equal, left @ Term::Variable(_), right) if left == right => Some(true),
        Event(_) | Compare(..) | Recursive(..) | SinceEarlier(..) => None,
        Not(inner) => constant(inner).map(|truth| !truth),
        And(operands) | Or(operands) => {
            let deciding = matches!(formula, Or(_));
            let truths = Vec::from_iter(operands.iter().map(constant));
            if truths.contains(&Some(deciding)) || has_opposites(formula, deciding) {
                return Some(deciding);
            }
            truths.iter().all(Option::is_some).then_some(!deciding)
        }
        Forall(_, inner) | Exists(_, inner) => constant(inner),
        WeakNext(inner) | Always(_, inner) | Historically(_, inner) | AfterMatch(_, inner) => {
            constant(inner).filter(|&truth| truth)
        }
        Unless(left, right) => [left, right].into_iter().any(|side| constant(side) == Some(true)).then_some(true),
        Next(goal) | Eventually(_, goal) | Until(_, _, goal) | Previous(goal) | Once(_, goal) | Since(_, _, goal) => {
            constant(goal).filter(|&truth| !truth)
        }
    }
}

/// Whether one part of it gives it this truth both by being true and by being false.
fn has_opposites(formula: &Formula, truth: bool) -> bool {
    let (mut parts, mut pending) = (Vec::new(), vec![(formula, truth)]);
    while parts.len() < MOST_COMPARED
        && let Some(part) = pending.pop()
    {
        match part {
            (Formula::Not(inner), truth) => pending.push((inner, !truth)),
            (Formula::Or(operands), true) | (Formula::And(operands), false) => {
                pending.extend(operands.iter().map(|operand| (operand, part.1)));
            }
            (formula, truth) if parts.contains(&(formula, !truth)) => return true,
            _ => parts.push(part),
        }
    }
    false
}

/// Whether it may get this truth for good while the slice goes on.
fn can_settle(formula: &Formula, truth: bool) -> bool {
    use Formula::*;
    let expires = |bounds: &Interval| bounds.to != Interval::ANY.to;
    let settles = |inner| can_settle(inner, truth);
    match (formula, truth) {
        (Constant(own), _) => *own == truth,
        (Not(inner), _) => can_settle(inner, !truth),
        (And(operands), true) | (Or(operands), false) => operands.iter().all(settles),
        (And(operands) | Or(operands), _) => operands.iter().any(settles),
        (Forall(_, inner) | Exists(_, inner) | Next(inner) | WeakNext(inner), _) => settles(inner),
        (Always(bounds, _), true) | (Eventually(bounds, _), false) => expires(bounds),
        (Always(_, inner) | AfterMatch(_, inner), false) | (Eventually(_, inner), true) => settles(inner),
        (Until(_, _, goal) | Unless(_, goal), true) => settles(goal),
        (Until(bounds, left, _), false) => expires(bounds) || settles(left),
        (Unless(left, goal), false) => settles(left) && settles(goal),
        (Event(_) | Compare(..) | AfterMatch(..) | Previous(_) | Historically(..) | Once(..) | Since(..), _) => true,
        (SinceEarlier(..) | Recursive(..), _) => true,
    }
}
