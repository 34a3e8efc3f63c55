//! Values with their signedness. Those that need no probe are computed here, exactly.

use crate::pointcut::{Expression, Integer, Operator};
use crate::syntax::Binary;

#[derive(Clone, Debug)]
pub enum Value {
    /// Between the least `i64` and the greatest `u64`.
    Known(i128),
    Computed {
        expression: Expression,
        signed: bool,
        terms: usize,
    },
}

impl Value {
    /// A machine word that a probe fetches.
    pub fn leaf(expression: Expression) -> Self {
        Self::Computed { expression, signed: false, terms: 1 }
    }

    pub fn terms(&self) -> usize {
        match self {
            Self::Known(_) => 1,
            Self::Computed { terms, .. } => *terms,
        }
    }

    fn is_signed(&self) -> bool {
        match self {
            Self::Known(number) => *number < 0,
            Self::Computed { signed, .. } => *signed,
        }
    }

    /// What is in memory at this address.
    pub fn load(self, ty: Integer) -> Self {
        let terms = self.terms() + 1;
        Self::Computed { expression: Expression::Load(Box::new(self.into()), ty), signed: ty.signed, terms }
    }

    /// As a cast in C.
    pub fn cast(self, ty: Option<Integer>) -> Self {
        let Some(ty) = ty else { return self };
        let (signed, unused_bits) = (ty.signed, 128 - 8 * u32::from(ty.bytes));
        match self {
            Self::Known(number) if signed => Self::Known(number << unused_bits >> unused_bits),
            Self::Known(number) => Self::Known(number & (u128::MAX >> unused_bits).cast_signed()),
            Self::Computed { expression, terms, .. } if ty.bytes == 8 => Self::Computed { expression, signed, terms },
            Self::Computed { expression, terms, .. } => {
                Self::Computed { expression: Expression::Narrow(Box::new(expression), ty), signed, terms: terms + 1 }
            }
        }
    }

    /// The result of an operation, or why it can have none.
    pub fn binary(operator: Binary, left: Self, right: Self) -> Result<Self, &'static str> {
        match (operator, &left, &right) {
            (Binary::Divide | Binary::Remainder, _, Self::Known(0)) => Err("this divides by zero"),
            (Binary::ShiftLeft | Binary::ShiftRight, _, Self::Known(..0 | 64..)) => Err("a shift is by 0 to 63 bits"),
            (_, &Self::Known(left), &Self::Known(right)) => fold(operator, left, right)
                .filter(|result| (i64::MIN.into()..=u64::MAX.into()).contains(result))
                .map(Self::Known)
                .ok_or("the result does not fit in 64 bits"),
            _ => Ok(Self::computed(operator, left, right)),
        }
    }

    fn computed(written: Binary, left: Self, right: Self) -> Self {
        let signed = left.is_signed() || right.is_signed();
        let (operator, result_is_signed) = match written {
            Binary::Greater => return Self::computed(Binary::Less, right, left),
            Binary::GreaterOrEqual => return Self::computed(Binary::LessOrEqual, right, left),
            Binary::Or => (Operator::Or, false),
            Binary::And => (Operator::And, false),
            Binary::Equal => (Operator::Equal, false),
            Binary::NotEqual => (Operator::NotEqual, false),
            Binary::Less => (Operator::Less { signed }, false),
            Binary::LessOrEqual => (Operator::LessOrEqual { signed }, false),
            Binary::BitOr => (Operator::BitOr, signed),
            Binary::BitXor => (Operator::BitXor, signed),
            Binary::BitAnd => (Operator::BitAnd, signed),
            Binary::ShiftLeft => (Operator::ShiftLeft, signed),
            Binary::ShiftRight => (Operator::ShiftRight { signed }, signed),
            Binary::Add => (Operator::Add, signed),
            Binary::Subtract => (Operator::Subtract, signed),
            Binary::Multiply => (Operator::Multiply, signed),
            Binary::Divide => (Operator::Divide { signed }, signed),
            Binary::Remainder => (Operator::Remainder { signed }, signed),
        };
        let terms = left.terms() + right.terms() + 1;
        let expression = Expression::Binary(operator, Box::new(left.into()), Box::new(right.into()));
        Self::Computed { expression, signed: result_is_signed, terms }
    }
}

fn fold(operator: Binary, left: i128, right: i128) -> Option<i128> {
    Some(match operator {
        Binary::Or => (left != 0 || right != 0).into(),
        Binary::And => (left != 0 && right != 0).into(),
        Binary::Equal => (left == right).into(),
        Binary::NotEqual => (left != right).into(),
        Binary::Less => (left < right).into(),
        Binary::LessOrEqual => (left <= right).into(),
        Binary::Greater => (left > right).into(),
        Binary::GreaterOrEqual => (left >= right).into(),
        Binary::BitOr => left | right,
        Binary::BitXor => left ^ right,
        Binary::BitAnd => left & right,
        Binary::ShiftLeft => left << right,
        Binary::ShiftRight => left >> right,
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left.checked_mul(right)?,
        Binary::Divide => left / right,
        Binary::Remainder => left % right,
    })
}

impl From<Value> for Expression {
    fn from(value: Value) -> Self {
        match value {
            Value::Known(number) => Self::Constant(number as u64),
            Value::Computed { expression, .. } => expression,
        }
    }
}
