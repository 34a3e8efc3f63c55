//! Values and their types.

use std::fmt;
use std::ops::Range;

use crate::pointcut::Integer;

/// The type of an event's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `i8` to `u64`
    Integer(Integer),
    /// `f32`
    Single,
    /// `f64`
    Double,
    /// `bool`
    Bool,
    /// `ptr`
    Pointer,
    /// `str`
    Text,
}

impl Type {
    /// Each type, by its name.
    pub(crate) const NAMED: [(&str, Self); 13] = [
        ("i8", Self::Integer(Integer { bytes: 1, signed: true })),
        ("i16", Self::Integer(Integer { bytes: 2, signed: true })),
        ("i32", Self::Integer(Integer { bytes: 4, signed: true })),
        ("i64", Self::Integer(Integer { bytes: 8, signed: true })),
        ("u8", Self::Integer(Integer { bytes: 1, signed: false })),
        ("u16", Self::Integer(Integer { bytes: 2, signed: false })),
        ("u32", Self::Integer(Integer { bytes: 4, signed: false })),
        ("u64", Self::Integer(Integer::WORD)),
        ("f32", Self::Single),
        ("f64", Self::Double),
        ("bool", Self::Bool),
        ("ptr", Self::Pointer),
        ("str", Self::Text),
    ];

    /// The bits that a probe fetches for such a value. Those of a `str` are its address.
    pub fn storage(self) -> Integer {
        match self {
            Self::Integer(integer) => integer,
            Self::Bool => Integer { bytes: 1, signed: false },
            Self::Single => Integer { bytes: 4, signed: false },
            Self::Double | Self::Pointer | Self::Text => Integer::WORD,
        }
    }

    /// The whole numbers that its [storage](Self::storage) can hold.
    pub fn wholes(self) -> Range<i128> {
        let storage = self.storage();
        let values = 1_i128 << (8 * storage.bytes);
        let least = if storage.signed { -values / 2 } else { 0 };
        least..least + values
    }

    /// Whether it is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Single | Self::Double)
    }
}

/// As a spec has it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMED.iter().find(|(_, ty)| ty == self).ok_or(fmt::Error)?.0)
    }
}

/// A value that owns its text.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// No value: a string that could not be read, or an empty field.
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A whole number. A duration is its number of seconds.
    Integer(i128),
    /// Any other number. One with no fraction equals that whole number.
    Float(f64),
    /// A string.
    Text(String),
}

impl Literal {
    /// As a message shows it: a pointer in hexadecimal, and text without quotes.
    pub fn shown(&self, ty: Option<Type>) -> String {
        match self {
            Self::Integer(address) if ty == Some(Type::Pointer) => format!("{address:#x}"),
            Self::Text(text) => text.clone(),
            _ => self.to_string(),
        }
    }
}

/// As a spec has it.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(truth) => truth.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Float(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
