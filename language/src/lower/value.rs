//! Values with what is known of their types. Whole numbers that need no probe are computed here, exactly.

use crate::expression::{BuiltIn, Expression, Operator};
use crate::pointcut::{FunctionPattern, Subject, Target};
use crate::syntax::Binary;
use crate::value::Type;

const SECOND: f64 = 1e9;

#[derive(Clone, Debug)]
pub struct Value {
    pub expression: Expression,
    pub sort: Sort,
    pub terms: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Whole,
    /// A whole number of nanoseconds, which as a floating-point number is seconds.
    Duration,
    Real,
    Text,
    /// Only debug information can tell.
    Unknown,
}

/// A value, or why there can be none.
pub type Checked = Result<Value, &'static str>;

impl Sort {
    pub fn of(ty: Option<Type>) -> Self {
        match ty {
            None => Self::Unknown,
            Some(Type::Text) => Self::Text,
            Some(Type::Single | Type::Double) => Self::Real,
            Some(_) => Self::Whole,
        }
    }
}

impl Value {
    pub fn leaf(expression: Expression, sort: Sort) -> Self {
        Self { expression, sort, terms: 1 }
    }

    pub fn whole(number: i128) -> Self {
        Self::leaf(Expression::Whole(number), Sort::Whole)
    }

    pub fn known(&self) -> Option<i128> {
        if let Expression::Whole(number) = self.expression { Some(number) } else { None }
    }

    fn inside(self, outer: impl FnOnce(Box<Expression>) -> Expression, sort: Sort) -> Self {
        Self { expression: outer(Box::new(self.expression)), sort, terms: self.terms + 1 }
    }

    /// What is in memory at this address.
    pub fn load(self, ty: Option<Type>) -> Checked {
        Ok(self.address()?.inside(|address| Expression::Load(address, ty), Sort::of(ty)))
    }

    pub fn field(self, name: &str) -> Checked {
        Ok(self.address()?.inside(|owner| Expression::Field(owner, name.into()), Sort::Unknown))
    }

    fn address(self) -> Checked {
        if matches!(self.sort, Sort::Whole | Sort::Unknown) { Ok(self) } else { Err("this is not an address") }
    }

    pub fn number(self) -> Checked {
        if self.sort == Sort::Text { Err("a string is not a number; it can be compared with `==`") } else { Ok(self) }
    }

    /// As properties have it.
    pub fn in_seconds(self) -> Self {
        match self.sort {
            Sort::Duration => {
                let second = Box::new(Expression::Real(SECOND));
                self.inside(|nanoseconds| Expression::Binary(Operator::Divide, nanoseconds, second), Sort::Real)
            }
            _ => self,
        }
    }

    /// As a cast in C.
    pub fn cast(self, ty: Option<Type>) -> Checked {
        let Some(ty) = ty else { return Ok(self) };
        let value = match (ty, self.sort, self.known()) {
            (Type::Text, Sort::Text, _) => return Ok(self),
            (Type::Text, ..) => self.address()?,
            (Type::Single | Type::Double, ..) => self.number()?.in_seconds(),
            (Type::Integer(integer), _, Some(number)) => return Ok(Self::whole(integer.wrap(number))),
            (Type::Pointer, _, Some(number)) => return Ok(Self::whole((number as u64).into())),
            _ => self.number()?,
        };
        Ok(value.inside(|inner| Expression::Cast(inner, ty), Sort::of(Some(ty))))
    }

    pub fn binary(written: Binary, left: Self, right: Self) -> Checked {
        let operator = match written {
            Binary::Greater => return Self::binary(Binary::Less, right, left),
            Binary::GreaterOrEqual => return Self::binary(Binary::LessOrEqual, right, left),
            Binary::Or => Operator::Or,
            Binary::And => Operator::And,
            Binary::Equal => Operator::Equal,
            Binary::NotEqual => Operator::NotEqual,
            Binary::Less => Operator::Less,
            Binary::LessOrEqual => Operator::LessOrEqual,
            Binary::BitOr => Operator::BitOr,
            Binary::BitXor => Operator::BitXor,
            Binary::BitAnd => Operator::BitAnd,
            Binary::ShiftLeft => Operator::ShiftLeft,
            Binary::ShiftRight => Operator::ShiftRight,
            Binary::Add => Operator::Add,
            Binary::Subtract => Operator::Subtract,
            Binary::Multiply => Operator::Multiply,
            Binary::Divide => Operator::Divide,
            Binary::Remainder => Operator::Remainder,
        };
        if operator.is_equality() && [left.sort, right.sort].contains(&Sort::Text) {
            return Self::compare_texts(operator, left, right);
        }
        Self::compute(operator, left.number()?, right.number()?)
    }

    fn compute(operator: Operator, left: Self, right: Self) -> Checked {
        let has = |sort| left.sort == sort || right.sort == sort;
        let sort = match operator {
            _ if has(Sort::Real) && operator.is_on_whole_numbers() => return Err("this needs whole numbers"),
            _ if operator.is_test() => Sort::Whole,
            _ if has(Sort::Real) => Sort::Real,
            Operator::Divide if right.sort == Sort::Duration => Sort::Whole,
            _ if has(Sort::Duration) => Sort::Duration,
            _ if has(Sort::Unknown) => Sort::Unknown,
            _ => Sort::Whole,
        };
        match (operator, left.known(), right.known()) {
            _ if has(Sort::Real) => Ok(Self::join(operator, left.in_seconds(), right.in_seconds(), sort)),
            (Operator::Divide | Operator::Remainder, _, Some(0)) => Err("this divides by zero"),
            (Operator::ShiftLeft | Operator::ShiftRight, _, Some(..0 | 64..)) => Err("a shift is by 0 to 63 bits"),
            (_, Some(left), Some(right)) => fold(operator, left, right)
                .filter(|result| (i64::MIN.into()..=u64::MAX.into()).contains(result))
                .map(|result| Self { sort, ..Self::whole(result) })
                .ok_or("the result does not fit in 64 bits"),
            _ => Ok(Self::join(operator, left, right, sort)),
        }
    }

    fn compare_texts(operator: Operator, left: Self, right: Self) -> Checked {
        if left.known().or(right.known()).is_some() {
            return Err("a string is not a number; one that cannot be read is `null`");
        }
        let (left, right) = (left.cast(Some(Type::Text))?, right.cast(Some(Type::Text))?);
        let caller = Expression::Cast(Box::new(Expression::BuiltIn(BuiltIn::Caller, Vec::new())), Type::Text);
        // A probe has no names, but it can be told where the function of one name is.
        let name = match (&left.expression, &right.expression) {
            (own, Expression::Text(Some(name))) | (Expression::Text(Some(name)), own) if *own == caller => name.clone(),
            (left, right) if *left == caller || *right == caller => {
                return Err("the name of `caller` can be compared only with a quoted name");
            }
            _ => return Ok(Self::join(operator, left, right, Sort::Whole)),
        };
        let callers = Target::new(Subject::Function, None, FunctionPattern::Name(name));
        let is_it = Self::leaf(Expression::BuiltIn(BuiltIn::CalledFrom(callers), Vec::new()), Sort::Whole);
        Ok(Self::join(operator, is_it, Self::whole(1), Sort::Whole))
    }

    /// If it has just compared `caller` with a name, takes that for a kernel function's.
    pub fn with_callers_in_kernel(mut self) -> Self {
        if let Expression::Binary(_, left, _) = &mut self.expression
            && let Expression::BuiltIn(BuiltIn::CalledFrom(callers), _) = &mut **left
        {
            callers.subject = Subject::KernelFunction;
        }
        self
    }

    fn join(operator: Operator, left: Self, right: Self, sort: Sort) -> Self {
        let expression = Expression::Binary(operator, Box::new(left.expression), Box::new(right.expression));
        Self { expression, sort, terms: left.terms + right.terms + 1 }
    }
}

fn fold(operator: Operator, left: i128, right: i128) -> Option<i128> {
    Some(match operator {
        Operator::Or => (left != 0 || right != 0).into(),
        Operator::And => (left != 0 && right != 0).into(),
        Operator::Equal => (left == right).into(),
        Operator::NotEqual => (left != right).into(),
        Operator::Less => (left < right).into(),
        Operator::LessOrEqual => (left <= right).into(),
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::BitAnd => left & right,
        Operator::ShiftLeft => left << right,
        Operator::ShiftRight => left >> right,
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left.checked_mul(right)?,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
    })
}
