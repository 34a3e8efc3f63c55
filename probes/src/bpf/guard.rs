//! The conditions that need only registers. They are tested first, so a call that they reject costs no more than its trap.

use super::code::{Operand, Value};
use super::registers::{self, ARGUMENTS, CONTEXT};
use super::{Action, View, Work};
use crate::{Fetch, Operator, Term};

/// A value that is 0 only if the actions would do nothing; `None` if registers cannot tell.
pub fn of(actions: &[Action]) -> Option<Value> {
    let mut ways = Vec::new();
    for Action { view, work } in actions {
        let Work::Steps(steps) = work else { return None };
        for conditions in steps.iter().flat_map(|step| step.conditions()) {
            ways.push(conditions.iter().filter_map(|condition| test(condition, view)).reduce(Operand::and)?);
        }
    }
    ways.into_iter().reduce(Operand::or)
}

fn test(term: &Term, view: &View) -> Option<Value> {
    match *term {
        Term::Binary(operator @ (Operator::And | Operator::Or), _, ref left, ref right) => {
            Some(test(left, view)?.with(operator, false, test(right, view)?))
        }
        Term::Binary(operator, signed, ref left, ref right) if operator.is_test() => {
            Some(number(left, view)?.with(operator, signed, number(right, view)?))
        }
        _ => number(term, view),
    }
}

/// It takes two registers at most.
fn number(term: &Term, view: &View) -> Option<Value> {
    use Operator::{Add, BitAnd, BitOr, BitXor, Subtract};
    match *term {
        Term::Constant(number) => Some(number.into()),
        Term::Fetch(Fetch::Argument(index)) if usize::from(index) >= ARGUMENTS.len() => None,
        Term::Fetch(fetch @ (Fetch::Argument(_) | Fetch::Result | Fetch::Register(_))) => {
            match view.registers.iter().find(|&&(changed, _)| changed == registers::of(fetch)) {
                Some((_, moved)) => number(moved, &View::default()),
                None => Some(registers::saved(CONTEXT, registers::of(fetch)).into()),
            }
        }
        Term::Narrow(ref inner, ty) => Some(number(inner, view)?.narrow(8 * u64::from(ty.bytes), ty.signed)),
        Term::Binary(operator @ (Add | Subtract | BitAnd | BitOr | BitXor), _, ref left, ref right) => {
            let Term::Constant(right) = **right else { return None };
            Some(number(left, view)?.with(operator, false, right))
        }
        _ => None,
    }
}
