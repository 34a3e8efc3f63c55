//! Typed values: variables, arithmetic, comparisons and calls.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Rem, Sub};

use language::value::Literal;

use super::code::{Code, quoted};
use super::formula::Formula;
use super::types::{Arguments, Number, Scalar};

/// A variable of a property. Those of one name are the same variable.
#[derive(Clone, Copy, Debug)]
pub struct Variable<T>(&'static str, PhantomData<T>);

/// A value that a property computes. Arithmetic is exact, whatever `T` is.
#[derive(Clone, Debug)]
pub struct Term<T>(Code, PhantomData<T>);

/// A closure that a spec can call, with parameters of the types `P`.
#[derive(Clone, Copy, Debug)]
pub struct Function<P, R>(&'static str, PhantomData<(P, R)>);

/// The type of [`ANY`].
#[derive(Clone, Copy, Debug)]
pub struct Any;

/// `_`: the argument that matches every value.
pub const ANY: Any = Any;

/// What can stand for a `T`: a value, a [`Variable`], a [`Term`], or in a pattern [`ANY`].
pub trait Operand<T> {
    #[doc(hidden)]
    fn code(self) -> Code;
}

/// A variable, whose role depends on where it is used.
pub const fn variable<T: Scalar>(name: &'static str) -> Variable<T> {
    Variable(name, PhantomData)
}

impl<T> Term<T> {
    pub(super) fn new(code: Code) -> Self {
        Self(code, PhantomData)
    }
}

impl<P, R> Function<P, R> {
    pub(super) fn declared(name: &'static str) -> Self {
        Self(name, PhantomData)
    }

    /// Its result. One of type `bool` is also a condition.
    pub fn call(&self, arguments: impl Arguments<P>) -> Term<R> {
        Term::new(Code::call(self.0, &arguments.codes()))
    }
}

impl<T> Operand<T> for Any {
    fn code(self) -> Code {
        Code::atom("_")
    }
}

impl<T> Operand<T> for Variable<T> {
    fn code(self) -> Code {
        Code::atom(quoted(self.0))
    }
}

impl<T> Operand<T> for Term<T> {
    fn code(self) -> Code {
        self.0
    }
}

impl Operand<&'static str> for &str {
    fn code(self) -> Code {
        Code::literal(&Literal::Text(self.to_owned()))
    }
}

macro_rules! values {
    ($($scalar:ty),*) => {$(
        impl Operand<$scalar> for $scalar {
            fn code(self) -> Code {
                Code::literal(&self.literal())
            }
        }
    )*};
}

values!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, bool);

macro_rules! comparisons {
    ($($method:ident $symbol:literal),*) => {$(
        #[doc = concat!("`self ", $symbol, " other`")]
        pub fn $method(self, other: impl Operand<T>) -> Formula {
            Formula(self.code().infix($symbol, &other.code()))
        }
    )*};
}

macro_rules! arithmetic {
    ($left:ident: $($operator:ident $method:ident $symbol:literal $result:ty),*) => {$(
        impl<T: Number, Right: Operand<T>> $operator<Right> for $left<T> {
            type Output = Term<$result>;

            fn $method(self, right: Right) -> Self::Output {
                Term::new(self.code().infix($symbol, &right.code()))
            }
        }
    )*};
}

macro_rules! operations {
    ($($left:ident),*) => {$(
        impl<T: Scalar> $left<T> {
            comparisons!(eq "==", ne "!=");
        }

        impl<T: Number> $left<T> {
            comparisons!(lt "<", le "<=", gt ">", ge ">=");

            /// The same number, to go with those of another type. Its value does not change.
            pub fn retyped<U: Number>(self) -> Term<U> {
                Term::new(self.code())
            }
        }

        arithmetic!($left: Add add "+" T, Sub sub "-" T, Mul mul "*" T, Div div "/" f64, Rem rem "%" T);

        impl From<$left<bool>> for Formula {
            fn from(condition: $left<bool>) -> Self {
                condition.eq(true)
            }
        }
    )*};
}

operations!(Variable, Term);
