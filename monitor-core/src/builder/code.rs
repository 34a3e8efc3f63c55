//! Pieces of a spec's text, which keep their meaning wherever they are put.

use std::fmt;
use std::ops::{Bound, RangeBounds};

use language::value::Literal;

/// It displays in parentheses if it has an operator.
#[derive(Clone, Debug)]
pub struct Code {
    text: String,
    operator: Option<String>,
}

impl Code {
    pub(super) fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), operator: None }
    }

    pub(super) fn literal(literal: &Literal) -> Self {
        Self::atom(match literal {
            // `inf` and `NaN` would be read as variables. This is refused.
            Literal::Float(number) if !number.is_finite() => "(1 / 0)".to_owned(),
            Literal::Float(number) => format!("{number:?}"),
            _ => literal.to_string(),
        })
    }

    pub(super) fn call(name: &str, arguments: &[Self]) -> Self {
        Self::atom(format!(
            "{}({})",
            quoted(name),
            arguments.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
        ))
    }

    pub(super) fn prefix(operator: impl fmt::Display, operand: &Self) -> Self {
        Self { text: format!("{operator} {operand}"), operator: Some(String::new()) }
    }

    pub(super) fn infix(self, operator: &str, right: &Self) -> Self {
        // A long run of these is written flat, since a spec has a limit on depth.
        let goes_on = self.operator.as_deref() == Some(operator) && matches!(operator, "and" | "or" | ";" | "|" | "&");
        let left = if goes_on { self.text } else { self.to_string() };
        Self { text: left + &format!(" {operator} {right}"), operator: Some(operator.to_owned()) }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.operator.is_some() { write!(f, "({})", self.text) } else { f.write_str(&self.text) }
    }
}

/// A name that no keyword can be mistaken for.
pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`").replace('\n', "\\n").replace('\r', "\\r"))
}

/// `from, to` with both ends included, as time bounds and repeats have it.
pub(super) fn bounds<T>(range: impl RangeBounds<T>, steps: impl Fn(&T) -> i128, unit: &str) -> String {
    let end = |bound: Bound<&T>, inwards: i128| match bound {
        Bound::Included(end) => Some(format!("{}{unit}", steps(end))),
        Bound::Excluded(end) => Some(format!("{}{unit}", steps(end) + inwards)),
        Bound::Unbounded => None,
    };
    let (from, to) = (end(range.start_bound(), 1), end(range.end_bound(), -1));
    format!("{}, {}", from.as_deref().unwrap_or("0"), to.as_deref().unwrap_or(".."))
}
