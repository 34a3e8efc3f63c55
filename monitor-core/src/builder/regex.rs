//! Patterns over sequences of events.

use std::ops::RangeBounds;

use super::code::{Code, bounds};
use super::event::Pattern;
use super::formula::Formula;

/// A set of sequences of events.
#[derive(Clone, Debug)]
pub struct Regex(pub(super) Code);

impl From<Pattern> for Regex {
    fn from(pattern: Pattern) -> Self {
        Self(pattern.0)
    }
}

/// Any one event of the slice.
pub fn any() -> Regex {
    Regex(Code::atom("any"))
}

/// Every prefix of a match.
pub fn prefixes(regex: impl Into<Regex>) -> Regex {
    Regex(Code::atom(format!("prefixes({})", regex.into().0)))
}

/// The operators of patterns. They are methods, because Rust's symbols make formulas.
pub trait RegexOperators: Into<Regex> {
    /// `self; other`
    fn then(self, other: impl Into<Regex>) -> Regex {
        Regex(self.into().0.infix(";", &other.into().0))
    }

    /// `self | other`
    fn or(self, other: impl Into<Regex>) -> Regex {
        Regex(self.into().0.infix("|", &other.into().0))
    }

    /// `self & other`
    fn and(self, other: impl Into<Regex>) -> Regex {
        Regex(self.into().0.infix("&", &other.into().0))
    }

    /// `~self`
    fn complement(self) -> Regex {
        Regex(Code::prefix("~", &self.into().0))
    }

    /// `self{times}`, so that `..` is `*`, `1..` is `+` and `..=1` is `?`.
    fn repeat(self, times: impl RangeBounds<u32>) -> Regex {
        Regex(Code::atom(format!("{}{{{}}}", self.into().0, bounds(times, |&count| count.into(), ""))))
    }

    /// `{ self } |=> formula`
    fn triggers(self, formula: impl Into<Formula>) -> Formula {
        Formula(Code::prefix(format_args!("{{ {} }} |=>", self.into().0), &formula.into().0))
    }
}

impl<R: Into<Regex>> RegexOperators for R {}
