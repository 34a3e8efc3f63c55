//! Values and their types.

use std::fmt;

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
