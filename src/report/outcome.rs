//! The counts of a report, and what every summary says of them.

use std::collections::BTreeSet;
use std::io;

use serde_json::Value;

use super::properties::Repeated;
use super::{Caveat, json};

/// A list has at most this many names.
const MOST_LISTED: usize = 6;

/// What was reported.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Findings of severity `error`.
    pub errors: u64,
    /// Findings of severity `warning`.
    pub warnings: u64,
    /// Findings of severity `note`.
    pub notes: u64,
    /// Distinct caveats.
    pub caveats: u64,
    /// The first few of them.
    pub first_caveats: Vec<Caveat>,
    /// The properties that have findings.
    pub violated: BTreeSet<String>,
    /// The findings that happened again, which the counts above have once.
    pub repeated: Vec<Repeated>,
    /// Why the report is incomplete, if it is. The caller tells the user.
    pub failure: Option<io::Error>,
}

impl Outcome {
    /// The first clause of a summary. A `doubt` is why the lack of a violation proves nothing.
    pub(super) fn headline(&self, doubt: Option<String>, clean: &str) -> String {
        let found = [(self.errors, "error"), (self.warnings, "warning"), (self.notes, "note")];
        let found: Vec<_> = found.iter().filter(|(number, _)| *number > 0).map(|&(n, noun)| count(n, noun)).collect();
        match (found.is_empty(), doubt) {
            (false, None) => found.join(", "),
            (false, Some(doubt)) => format!("{}, and there may be more: {doubt}", found.join(", ")),
            (true, Some(doubt)) => format!("no verdict: {doubt}"),
            (true, None) => clean.into(),
        }
    }

    /// The JSON summary that has the counts and these `fields`.
    pub(super) fn summary(&self, mut fields: Value) -> String {
        let Self { errors, warnings, notes, caveats, .. } = *self;
        fields["violations"] = (errors + warnings + notes).into();
        for (name, number) in [("errors", errors), ("warnings", warnings), ("notes", notes), ("caveats", caveats)] {
            fields[name] = number.into();
        }
        json::line("summary", &fields)
    }
}

/// A number with its noun, in the singular or the plural.
pub fn count(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// As [`join`], with each name in backticks.
pub fn list(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    join(names.into_iter().map(|name| format!("`{name}`")), MOST_LISTED)
}

/// `a`, `a and b`, `a, b and c`, or the first `most` and how many more.
pub(super) fn join(mut names: impl Iterator<Item = impl std::fmt::Display>, most: usize) -> String {
    let mut listed: Vec<_> = names.by_ref().take(most).map(|name| name.to_string()).collect();
    let last = match names.count() {
        0 => listed.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if listed.is_empty() { last } else { format!("{} and {last}", listed.join(", ")) }
}
