//! Formulas, and the conditions of guards. `!`, `&` and `|` are `not`, `and` and `or`.

use std::ops::{BitAnd, BitOr, Not, RangeBounds};
use std::time::Duration;

use super::code::{Code, bounds};
use super::event::Pattern;
use super::term::{Operand, Term, Variable};

/// True or false at an event of a slice.
#[derive(Clone, Debug)]
pub struct Formula(pub(super) Code);

impl From<Pattern> for Formula {
    fn from(pattern: Pattern) -> Self {
        Self(pattern.0)
    }
}

impl From<bool> for Formula {
    fn from(truth: bool) -> Self {
        Self(truth.code())
    }
}

/// A condition as the value that an action gives to a variable.
impl Operand<bool> for Formula {
    fn code(self) -> Code {
        self.0
    }
}

fn infix(left: impl Into<Formula>, operator: &str, right: impl Into<Formula>) -> Formula {
    Formula(left.into().0.infix(operator, &right.into().0))
}

fn prefix(operator: &str, operand: impl Into<Formula>) -> Formula {
    Formula(Code::prefix(operator, &operand.into().0))
}

pub(super) fn timed(operator: &str, times: impl RangeBounds<Duration>) -> String {
    format!("{operator}[{}]", bounds(times, |time| time.as_nanos().cast_signed(), "ns"))
}

/// The infix operators that Rust has no symbol for.
pub trait FormulaOperators: Into<Formula> {
    /// `self implies other`
    fn implies(self, other: impl Into<Formula>) -> Formula {
        infix(self, "implies", other)
    }

    /// `self until other`
    fn until(self, other: impl Into<Formula>) -> Formula {
        infix(self, "until", other)
    }

    /// `self until[times] other`
    fn until_within(self, times: impl RangeBounds<Duration>, other: impl Into<Formula>) -> Formula {
        infix(self, &timed("until", times), other)
    }

    /// `self unless other`
    fn unless(self, other: impl Into<Formula>) -> Formula {
        infix(self, "unless", other)
    }

    /// `self since other`
    fn since(self, other: impl Into<Formula>) -> Formula {
        infix(self, "since", other)
    }

    /// `self since[times] other`
    fn since_within(self, times: impl RangeBounds<Duration>, other: impl Into<Formula>) -> Formula {
        infix(self, &timed("since", times), other)
    }
}

impl<F: Into<Formula>> FormulaOperators for F {}

macro_rules! prefixes {
    ($($operator:ident $($within:ident)?),*) => {$(
        #[doc = concat!("`", stringify!($operator), " formula`")]
        pub fn $operator(formula: impl Into<Formula>) -> Formula {
            prefix(stringify!($operator), formula)
        }
        $(
            #[doc = concat!("`", stringify!($operator), "[times] formula`")]
            pub fn $within(times: impl RangeBounds<Duration>, formula: impl Into<Formula>) -> Formula {
                prefix(&timed(stringify!($operator), times), formula)
            }
        )?
    )*};
}

prefixes!(always always_within, eventually eventually_within, next, weak_next);
prefixes!(historically historically_within, once once_within, previous);

/// `forall variable . formula`
pub fn forall<T>(variable: Variable<T>, formula: impl Into<Formula>) -> Formula {
    prefix(&format!("forall {} .", variable.code()), formula)
}

/// `exists variable . formula`
pub fn exists<T>(variable: Variable<T>, formula: impl Into<Formula>) -> Formula {
    prefix(&format!("exists {} .", variable.code()), formula)
}

/// `count(variable . formula)`
pub fn count<T>(variable: Variable<T>, formula: impl Into<Formula>) -> Term<u64> {
    Term::new(Code::atom(format!("count({} . {})", variable.code(), formula.into().0)))
}

macro_rules! connectives {
    ($($left:ty),*) => {$(
        impl Not for $left {
            type Output = Formula;

            fn not(self) -> Formula {
                prefix("not", self)
            }
        }

        impl<Right: Into<Formula>> BitAnd<Right> for $left {
            type Output = Formula;

            fn bitand(self, right: Right) -> Formula {
                infix(self, "and", right)
            }
        }

        impl<Right: Into<Formula>> BitOr<Right> for $left {
            type Output = Formula;

            fn bitor(self, right: Right) -> Formula {
                infix(self, "or", right)
            }
        }
    )*};
}

connectives!(Formula, Pattern, Term<bool>, Variable<bool>);
