//! The kinds of value that something can have. Values of different kinds are never equal.

use std::fmt;

use crate::value::{Literal, Type};

/// A set of kinds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const NUMBER: Self = Self(1);
    pub const TEXT: Self = Self(2);
    pub const BOOL: Self = Self(4);
    pub const NULL: Self = Self(8);
    pub const ALL: Self = Self(15);

    pub fn of(literal: &Literal) -> Self {
        match literal {
            Literal::Null => Self::NULL,
            Literal::Bool(_) => Self::BOOL,
            Literal::Integer(_) | Literal::Float(_) => Self::NUMBER,
            Literal::Text(_) => Self::TEXT,
        }
    }

    /// Any field of a trace may be empty. Beside a pointer, though, `null` would be written to mean 0.
    pub fn of_type(ty: Option<Type>) -> Self {
        match ty {
            None => Self::ALL,
            Some(Type::Pointer) => Self::NUMBER,
            Some(Type::Integer(_) | Type::Single | Type::Double) => Self::NUMBER.or(Self::NULL),
            Some(Type::Bool) => Self::BOOL.or(Self::NULL),
            Some(Type::Text) => Self::TEXT.or(Self::NULL),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether values of these kinds can be equal, other than by both happening to be missing.
    pub fn meets(self, other: Self) -> bool {
        let shared = Self(self.0 & other.0);
        shared.0 != 0 && (shared != Self::NULL || self == Self::NULL || other == Self::NULL)
    }
}

/// As a noun, such as `a string`.
impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nouns = [(Self::NUMBER, "a number"), (Self::TEXT, "a string"), (Self::BOOL, "a `bool`")];
        let nouns: Vec<_> = nouns.into_iter().filter(|(kind, _)| self.meets(*kind)).map(|(_, noun)| noun).collect();
        if nouns.is_empty() { f.write_str("`null`") } else { f.write_str(&nouns.join(" or ")) }
    }
}
