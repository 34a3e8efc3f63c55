//! Places in memory, and the expressions that a program computes from them.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use crate::Operator;
use crate::bpf::Map;

/// What the offset of a [`Place`] counts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    /// What the kernel passes to the program. Only its main function has that.
    Context,
    /// The thread's block.
    Thread,
    /// The part of that which probes of this realm work in.
    Work,
    /// What all programs and the agent share.
    Shared,
    /// The stack frame of the function with this number.
    Stack(usize),
    /// The pointer at this offset in such a frame.
    Pointer(usize, i32),
}

/// Some bytes of memory; a word, unless it is [narrowed](Self::bytes).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub(super) base: Base,
    pub(super) offset: i32,
    pub(super) bytes: u8,
}

/// An expression with no effects. It is read where it is used, not where it is made.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Constant(u64),
    Read(Place),
    Address(Place),
    Map(Map),
    /// The function with this number.
    Callback(usize),
    /// With whether it is signed, which only comparisons and `>>` can be.
    Binary(Operator, bool, Box<Value>, Box<Value>),
}

impl Place {
    pub const fn new(base: Base, word: usize) -> Self {
        Self { base, offset: word as i32 * 8, bytes: 8 }
    }

    /// The word that lies this many after it.
    pub const fn word(self, index: usize) -> Self {
        Self { offset: self.offset + index as i32 * 8, bytes: 8, ..self }
    }

    /// `count` bytes, from `skipped` bytes after its start.
    pub fn bytes(self, skipped: i32, count: u8) -> Self {
        Self { offset: self.offset + skipped, bytes: count, ..self }
    }

    /// How many words it lies from its base.
    pub const fn index(self) -> usize {
        self.offset as usize / 8
    }

    /// A word of what it points at. Only the stack can hold a pointer.
    pub fn field(self, word: usize) -> Self {
        let Base::Stack(function) = self.base else { unreachable!("a pointer outside the stack") };
        Self::new(Base::Pointer(function, self.offset), word)
    }

    pub fn address(self) -> Value {
        Value::Address(self)
    }
}

impl From<Place> for Value {
    fn from(place: Place) -> Self {
        Self::Read(place)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Constant(number)
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(map)
    }
}

/// The operations that Rust has no operators for. Tests give 0 or 1.
pub trait Operand: Into<Value> {
    fn with(self, operator: Operator, signed: bool, right: impl Into<Value>) -> Value {
        use Operator::{Add, Subtract};
        match (self.into(), operator, right.into()) {
            (left, Subtract, Value::Constant(number)) => left + number.wrapping_neg(),
            // So an address near a site is the same code at each of many alike.
            (Value::Binary(Add, _, left, first), Add, Value::Constant(second))
                if let Value::Constant(first) = *first =>
            {
                *left + first.wrapping_add(second)
            }
            (left, Add, Value::Constant(0)) => left,
            (left, _, right) => Value::Binary(operator, signed, Box::new(left), Box::new(right)),
        }
    }

    fn is(self, other: impl Into<Value>) -> Value {
        self.with(Operator::Equal, false, other)
    }

    fn differs_from(self, other: impl Into<Value>) -> Value {
        self.with(Operator::NotEqual, false, other)
    }

    fn below(self, other: impl Into<Value>) -> Value {
        self.with(Operator::Less, false, other)
    }

    fn negative(self) -> Value {
        self.with(Operator::Less, true, 0)
    }

    fn and(self, other: impl Into<Value>) -> Value {
        self.with(Operator::And, false, other)
    }

    fn or(self, other: impl Into<Value>) -> Value {
        self.with(Operator::Or, false, other)
    }

    /// Its low `bits`, extended to a word.
    fn narrow(self, bits: u64, signed: bool) -> Value {
        (self.into() << (64 - bits)).with(Operator::ShiftRight, signed, 64 - bits)
    }

    /// A hash of it and another word.
    fn mix(self, other: impl Into<Value>) -> Value {
        (self.into() ^ other) * abi::GOLDEN_RATIO
    }
}

impl Operand for Value {}
impl Operand for Place {}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident,)*) => {$(
        operators!(Value, $name, $method, $operator);
        operators!(Place, $name, $method, $operator);
    )*};
    ($left:ty, $name:ident, $method:ident, $operator:ident) => {
        impl<Right: Into<Value>> $name<Right> for $left {
            type Output = Value;

            fn $method(self, right: Right) -> Value {
                self.with(Operator::$operator, false, right)
            }
        }
    };
}

operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    BitAnd bitand BitAnd,
    BitOr bitor BitOr,
    BitXor bitxor BitXor,
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}
