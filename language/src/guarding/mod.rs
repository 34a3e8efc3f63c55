//! Which variables of a formula take only finitely many values where they are ordered or computed with.
//!
//! A variable ranges over all values, so `x > 3` can be judged only where an event pattern beside it has picked `x`.

mod recursion;

use std::collections::BTreeSet;

use recursion::Faults;
pub(crate) use recursion::{Picks, faults};

use crate::formula::{Comparison, Formula, Regex, Tense, Term};
use crate::property::{Pattern, RecursionId, VariableId};

type Variables = BTreeSet<VariableId>;

/// The variables that `formula` orders or computes with, and that no present or past pattern in it guards there.
pub fn unguarded(formula: &Formula, alphabet: &[Pattern]) -> Variables {
    unguarded_by(formula, alphabet, &Variables::new(), &|_, _, _| Variables::new()).into_keys().collect()
}

/// `of_use` says what a use of a recursion about the future computes with, given the variables bound `around` it.
fn unguarded_by<'a>(
    formula: &'a Formula,
    alphabet: &[Pattern],
    around: &Variables,
    of_use: &dyn Fn(RecursionId, &[Term], &Variables) -> Variables,
) -> Faults<'a> {
    let of = |inner| unguarded_by(inner, alphabet, around, of_use).into_iter();
    let inner = || formula.operands().into_iter().flat_map(of);
    match formula {
        Formula::Compare(comparison, left, right) => {
            let is_ordered = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
            let computed = [left, right].into_iter().filter(|side| is_ordered || !matches!(side, Term::Variable(_)));
            computed.flat_map(Term::variables).map(|variable| (variable, formula)).chain(inner()).collect()
        }
        Formula::Recursive(Tense::Future, id, arguments) => {
            of_use(*id, arguments, around).into_iter().map(|variable| (variable, formula)).collect()
        }
        Formula::Forall(variable, body) | Formula::Exists(variable, body) => {
            unguarded_by(body, alphabet, &(around | &[*variable].into()), of_use)
        }
        Formula::And(_) | Formula::Or(_) => {
            // An operand matters only where the others leave the result open.
            let guarded = picked(formula, matches!(formula, Formula::And(_)), alphabet);
            inner().filter(|(variable, _)| !guarded.contains(variable)).collect()
        }
        Formula::Since(_, left, right) | Formula::SinceEarlier(_, left, right) => {
            let guarded = picked(right, true, alphabet);
            of(left).filter(|(variable, _)| !guarded.contains(variable)).chain(of(right)).collect()
        }
        Formula::AfterMatch(regex, after) => {
            let guarded = in_every_match(regex, alphabet);
            of(after).filter(|(variable, _)| !guarded.contains(variable)).collect()
        }
        _ => inner().collect(),
    }
}

fn in_every_match(regex: &Regex, alphabet: &[Pattern]) -> Variables {
    let of = |inner| in_every_match(inner, alphabet);
    match regex {
        Regex::Event(pattern) => alphabet[pattern.0].variables().collect(),
        Regex::Sequence(parts) | Regex::Both(parts) => parts.iter().flat_map(of).collect(),
        Regex::Either(parts) => parts.iter().map(of).reduce(|all, one| &all & &one).unwrap_or_default(),
        Regex::Repeat(inner, 1.., _) => of(inner),
        Regex::Any | Regex::Repeat(..) | Regex::Complement(_) | Regex::Prefixes(_) => Variables::new(),
    }
}

/// The variables whose values have all been in some event by now, wherever `formula` has this truth value.
pub fn picked(formula: &Formula, truth: bool, alphabet: &[Pattern]) -> Variables {
    picked_by(formula, truth, alphabet, &|_, _| Variables::new())
}

fn picked_by(
    formula: &Formula,
    truth: bool,
    alphabet: &[Pattern],
    of_use: &dyn Fn(&Formula, bool) -> Variables,
) -> Variables {
    let of = |inner| picked_by(inner, truth, alphabet, of_use);
    match (formula, truth) {
        (Formula::Event(pattern), true) => alphabet[pattern.0].variables().collect(),
        (Formula::Not(inner), _) => picked_by(inner, !truth, alphabet, of_use),
        (Formula::Recursive(..), _) => of_use(formula, truth),
        (Formula::And(operands), true) | (Formula::Or(operands), false) => operands.iter().flat_map(of).collect(),
        (Formula::And(operands) | Formula::Or(operands), _) => {
            operands.iter().map(of).reduce(|all, one| &all & &one).unwrap_or_default()
        }
        (Formula::Forall(variable, inner) | Formula::Exists(variable, inner), _) => &of(inner) - &[*variable].into(),
        (Formula::Previous(inner) | Formula::Once(_, inner) | Formula::Since(_, _, inner), true) => of(inner),
        (Formula::SinceEarlier(_, left, right), true) => &of(left) | &of(right),
        (Formula::Historically(_, inner), false) => of(inner),
        (Formula::Historically(bounds, inner) | Formula::Always(bounds, inner), true) if bounds.from == 0 => of(inner),
        (Formula::Once(bounds, inner) | Formula::Eventually(bounds, inner), false) if bounds.from == 0 => of(inner),
        _ => Variables::new(),
    }
}
