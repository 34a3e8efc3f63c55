//! Values that are known when the spec is loaded, and exact arithmetic on them.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use crate::formula::{Arithmetic, Comparison, Formula, Term};
use crate::value::{Literal, Type};

const SECOND: i128 = 1_000_000_000;
/// The whole numbers that an event can carry.
const WORDS: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;
const OVERFLOW: &str = "the result is too large";

#[derive(Clone)]
pub(in crate::lower) struct Constant {
    pub literal: Literal,
    /// Exactly, if it is a duration.
    pub nanoseconds: Option<i128>,
}

impl From<Literal> for Constant {
    fn from(literal: Literal) -> Self {
        Self { literal, nanoseconds: None }
    }
}

impl Constant {
    pub fn duration(nanoseconds: i128) -> Self {
        Self { literal: quotient(nanoseconds, SECOND), nanoseconds: Some(nanoseconds) }
    }

    /// The result of an operation on two numbers, or why it has none.
    pub fn fold(operator: Arithmetic, left: &Self, right: &Self) -> Result<Self, &'static str> {
        use Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
        let exact = |constant: &Self| constant.nanoseconds.map_or_else(|| constant.literal.clone(), Literal::Integer);
        let (left_exact, right_exact) = (exact(left), exact(right));
        let is_zero = |constant: &Self| whole(&constant.literal) == Some(0);
        let is_duration = match (operator, left.nanoseconds, right.nanoseconds) {
            (Add | Subtract | Remainder, Some(_), Some(_)) | (Multiply | Divide, Some(_), None) => true,
            (Multiply, None, Some(_)) => true,
            (Subtract, None, Some(_)) => is_zero(left),
            (Divide, Some(_), Some(_)) => return apply(operator, &left_exact, &right_exact).map(Self::from),
            _ => false,
        };
        if !is_duration {
            return apply(operator, &left.literal, &right.literal).map(Self::from);
        }
        let nanoseconds = match apply(operator, &left_exact, &right_exact)? {
            Literal::Integer(nanoseconds) => nanoseconds,
            fraction => real(&fraction).round() as i128,
        };
        i64::try_from(nanoseconds).map(|_| Self::duration(nanoseconds)).or(Err("a duration is at most 292 years"))
    }

    pub fn fits_in_a_word(&self) -> bool {
        !matches!(self.literal, Literal::Integer(number) if !WORDS.contains(&number))
    }
}

/// The value of a type that a literal stands for, if there is one. A number with no fraction becomes an integer.
pub(super) fn fit(literal: &Literal, ty: Option<Type>) -> Option<Literal> {
    let number = |number: f64| {
        let float = Literal::Float(number);
        number.is_finite().then(|| whole(&float).map_or(float, Literal::Integer))
    };
    match (literal, ty) {
        (Literal::Null, Some(Type::Pointer)) => None,
        (Literal::Null, _)
        | (Literal::Bool(_), None | Some(Type::Bool))
        | (Literal::Text(_), None | Some(Type::Text)) => Some(literal.clone()),
        (Literal::Bool(_) | Literal::Text(_), _) | (_, Some(Type::Bool | Type::Text)) => None,
        (_, Some(Type::Single)) => number((real(literal) as f32).into()),
        (Literal::Float(_), None) | (_, Some(Type::Double)) => number(real(literal)),
        (_, None) => whole(literal).filter(|number| WORDS.contains(number)).map(Literal::Integer),
        (_, Some(ty)) => whole(literal).filter(|number| ty.wholes().contains(number)).map(Literal::Integer),
    }
}

pub(super) fn whole(literal: &Literal) -> Option<i128> {
    match *literal {
        Literal::Integer(number) => Some(number),
        Literal::Float(number) => Some(number as i128).filter(|whole| number.fract() == 0.0 && WORDS.contains(whole)),
        _ => None,
    }
}

/// Not a number, if the literal is none.
pub(super) fn real(literal: &Literal) -> f64 {
    match *literal {
        Literal::Integer(number) => number as f64,
        Literal::Float(number) => number,
        _ => f64::NAN,
    }
}

/// Whether a condition holds, if it compares only literals.
pub(super) fn truth(condition: &Formula) -> Option<bool> {
    match condition {
        &Formula::Constant(truth) => Some(truth),
        Formula::Not(inner) => Some(!truth(inner)?),
        Formula::And(operands) => operands.iter().try_fold(true, |all, operand| Some(all & truth(operand)?)),
        Formula::Or(operands) => operands.iter().try_fold(false, |any, operand| Some(any | truth(operand)?)),
        Formula::Compare(comparison, Term::Literal(left), Term::Literal(right)) => {
            let order = match (whole(left), whole(right)) {
                (Some(left), Some(right)) => Some(left.cmp(&right)),
                _ => real(left).partial_cmp(&real(right)),
            };
            let is_equal = order.map_or(left == right, Ordering::is_eq);
            Some(match comparison {
                Comparison::Equal => is_equal,
                Comparison::NotEqual => !is_equal,
                Comparison::Less => order.is_some_and(Ordering::is_lt),
                Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
            })
        }
        _ => None,
    }
}

/// What is wrong with an operand of an operation, whatever the other one is.
pub(super) fn fault(operator: Arithmetic, operand: &Literal, is_right: bool) -> Option<&'static str> {
    use Arithmetic::{Add, Divide, Multiply, Remainder, ShiftLeft, ShiftRight, Subtract};
    match (operator, whole(operand)) {
        (Divide | Remainder, Some(0)) if is_right => Some("this divides by zero"),
        (Add | Subtract | Multiply | Divide | Remainder, _) => None,
        (ShiftLeft | ShiftRight, Some(..0 | 64..)) if is_right => Some("a shift is by 0 to 63 bits"),
        (_, whole) => whole.is_none().then_some("a bit operation needs whole numbers"),
    }
}

/// The operands have no [`fault`].
fn apply(operator: Arithmetic, left: &Literal, right: &Literal) -> Result<Literal, &'static str> {
    use Arithmetic::{
        Add, AddDecimals, BitAnd, BitOr, BitXor, Divide, Multiply, Remainder, ShiftLeft, ShiftRight, Subtract,
        SubtractDecimals,
    };
    // A float stays one, so that a pointcut can tell that `7 / 2 * 2` is not what its own division would give.
    let keep = |result: Literal| match (left, right) {
        (Literal::Integer(_), Literal::Integer(_)) => result,
        _ => Literal::Float(real(&result)),
    };
    let (Some(a), Some(b)) = (whole(left), whole(right)) else {
        let (a, b) = (real(left), real(right));
        let result = match operator {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            _ => a % b,
        };
        return if result.is_finite() { Ok(Literal::Float(result)) } else { Err(OVERFLOW) };
    };
    let result = match operator {
        Add | AddDecimals => a.checked_add(b),
        Subtract | SubtractDecimals => a.checked_sub(b),
        Multiply => a.checked_mul(b),
        Divide => return a.checked_div(b).map(|_| keep(quotient(a, b))).ok_or(OVERFLOW),
        Remainder => a.checked_rem(b),
        BitAnd => Some(a & b),
        BitOr => Some(a | b),
        BitXor => Some(a ^ b),
        ShiftLeft => a.checked_mul(1 << b),
        ShiftRight => Some(a >> b),
    };
    result.map(|result| keep(Literal::Integer(result))).ok_or(OVERFLOW)
}

fn quotient(dividend: i128, divisor: i128) -> Literal {
    if dividend % divisor == 0 {
        Literal::Integer(dividend / divisor)
    } else {
        Literal::Float(dividend as f64 / divisor as f64)
    }
}
