//! The Rust types that stand for the parameters of events and functions.

use language::value::Literal;

use super::code::Code;
use super::term::Operand;
use crate::Value;

/// A type that a parameter can have: a number, `bool` or `&str`.
pub trait Scalar: 'static {
    /// The type itself, but that a string may be borrowed for any time.
    type Value<'a>: Into<Value<'a>>;
    #[doc(hidden)]
    const TYPE: &str;
    #[doc(hidden)]
    fn read(literal: &Literal) -> Option<Self::Value<'_>>;
    #[doc(hidden)]
    fn literal(self) -> Literal;
}

/// A type that can be ordered and computed with.
pub trait Number: Scalar {}

/// The types of all parameters: `()`, one [`Scalar`], or a tuple of two to eight.
pub trait Parameters: 'static {
    /// An array with a name for each.
    type Names: IntoIterator<Item = &'static str>;
    /// A value for each.
    type Values<'a>;
    #[doc(hidden)]
    const TYPES: &[&str];
    #[doc(hidden)]
    fn read(literals: &[Literal]) -> Option<Self::Values<'_>>;
    #[doc(hidden)]
    fn lend<R>(values: Self::Values<'_>, to: impl FnOnce(&[Value<'_>]) -> R) -> R;
}

/// An [`Operand`] for each of the types in `P`, in the same shape.
pub trait Arguments<P> {
    #[doc(hidden)]
    fn codes(self) -> Vec<Code>;
}

macro_rules! scalars {
    ($($scalar:ty: $name:expr, $value:ty, |$literal:ident| $read:expr, $write:expr;)*) => {$(
        impl Scalar for $scalar {
            type Value<'a> = $value;
            const TYPE: &str = $name;

            fn read($literal: &Literal) -> Option<Self::Value<'_>> {
                $read
            }

            fn literal(self) -> Literal {
                $write(self.into())
            }
        }
    )*};
}

macro_rules! numbers {
    ($read:ident, $write:expr; $($number:ty),*) => {$(
        scalars!($number: stringify!($number), Self, |literal| $read!(literal), $write;);
        impl Number for $number {}
    )*};
}

macro_rules! whole {
    ($literal:ident) => {
        match *$literal {
            Literal::Integer(number) => number.try_into().ok(),
            Literal::Float(number) if number.fract() == 0.0 => (number as i128).try_into().ok(),
            _ => None,
        }
    };
}

macro_rules! real {
    ($literal:ident) => {
        match *$literal {
            Literal::Integer(number) => Some(number as Self),
            Literal::Float(number) => Some(number as Self),
            _ => None,
        }
    };
}

numbers!(whole, Literal::Integer; i8, i16, i32, i64, u8, u16, u32, u64);
numbers!(real, Literal::Float; f32, f64);
scalars! {
    bool: "bool", Self, |literal| if let Literal::Bool(truth) = literal { Some(*truth) } else { None }, Literal::Bool;
    &'static str: "str", &'a str, |literal| if let Literal::Text(text) = literal { Some(text) } else { None }, Literal::Text;
}

/// One parameter needs no tuple, so for it `($($scalar),*)` is only a type in parentheses.
macro_rules! shapes {
    ($($count:literal: $($scalar:ident $operand:ident $value:ident),*;)*) => {$(
        #[allow(unused_parens, clippy::needless_question_mark)]
        impl<$($scalar: Scalar),*> Parameters for ($($scalar),*) {
            type Names = [&'static str; $count];
            type Values<'a> = ($($scalar::Value<'a>),*);
            const TYPES: &'static [&'static str] = &[$($scalar::TYPE),*];

            fn read(literals: &[Literal]) -> Option<Self::Values<'_>> {
                let [$($value),*] = literals else { return None };
                Some(($(<$scalar as Scalar>::read($value)?),*))
            }

            fn lend<R>(($($value),*): Self::Values<'_>, to: impl FnOnce(&[Value<'_>]) -> R) -> R {
                to(&[$($value.into()),*])
            }
        }

        #[allow(unused_parens)]
        impl<$($scalar: Scalar, $operand: Operand<$scalar>),*> Arguments<($($scalar),*)> for ($($operand),*) {
            fn codes(self) -> Vec<Code> {
                let ($($value),*) = self;
                vec![$($value.code()),*]
            }
        }
    )*};
}

shapes! {
    0: ;
    1: A OA a;
    2: A OA a, B OB b;
    3: A OA a, B OB b, C OC c;
    4: A OA a, B OB b, C OC c, D OD d;
    5: A OA a, B OB b, C OC c, D OD d, E OE e;
    6: A OA a, B OB b, C OC c, D OD d, E OE e, F OF f;
    7: A OA a, B OB b, C OC c, D OD d, E OE e, F OF f, G OG g;
    8: A OA a, B OB b, C OC c, D OD d, E OE e, F OF f, G OG g, H OH h;
}
