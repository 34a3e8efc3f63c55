//! The counts of a report, and what every summary says of them.

use std::collections::BTreeSet;
use std::io;

use monitor_core::Kind;
use serde_json::Value;

use super::excuses::Excuses;
use super::properties::Repeated;
use super::{Caveat, Finding, Severity, json};
use crate::failure::Failure;
use crate::triage::Standing;

/// A list has at most this many names.
const MOST_LISTED: usize = 6;
/// An outcome has the text of this many caveats.
const MOST_KEPT: usize = 16;

/// What was reported.
#[derive(Debug, Default)]
pub struct Outcome {
    /// New findings of severity `error`.
    pub errors: u64,
    /// New findings of severity `warning`.
    pub warnings: u64,
    /// New findings of severity `note`.
    pub notes: u64,
    /// The findings that are not new.
    pub excuses: Excuses,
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
    /// Why the baseline that was asked for has not been saved.
    pub unsaved: Option<Failure>,
}

impl Outcome {
    /// Counts a finding that is new.
    pub(super) fn add(&mut self, property: &str, severity: Severity, kind: Kind) {
        *match severity {
            _ if kind == Kind::Matched => return,
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
            Severity::Note => &mut self.notes,
        } += 1;
        self.note_verdict(property, kind);
    }

    pub(super) fn add_caveat(&mut self, caveat: &Caveat) {
        self.caveats += 1;
        if self.first_caveats.len() < MOST_KEPT {
            self.first_caveats.push(caveat.clone());
        }
    }

    /// Counts a finding that is not new, and says how many of those its property has had. It is violated all the same.
    pub(super) fn excuse(&mut self, finding: &Finding, standing: &Standing) -> u64 {
        self.note_verdict(&finding.property, finding.extra.kind);
        self.excuses.add(finding, standing)
    }

    /// If a violation was prevented, the trace that did happen has not broken the property.
    fn note_verdict(&mut self, property: &str, kind: Kind) {
        if kind == Kind::Violated && !self.violated.contains(property) {
            self.violated.insert(property.into());
        }
    }

    /// The first clause of a summary. A `doubt` is why the lack of a violation proves nothing.
    pub(super) fn headline(&self, doubt: Option<String>, clean: &str) -> String {
        let found = [(self.errors, "error"), (self.warnings, "warning"), (self.notes, "note")];
        let found: Vec<_> = found.iter().filter(|(number, _)| *number > 0).map(|&(n, noun)| count(n, noun)).collect();
        let excused = self.excuses.text();
        let headline = match (found.is_empty(), doubt) {
            (false, None) => found.join(", "),
            (false, Some(doubt)) => format!("{}, and there may be more: {doubt}", found.join(", ")),
            (true, Some(doubt)) => format!("no verdict: {doubt}"),
            (true, None) if excused.is_some() => clean.replacen("no ", "no new ", 1),
            (true, None) => clean.into(),
        };
        excused.iter().fold(headline, |headline, excused| format!("{headline}; {excused}"))
    }

    /// The JSON summary that has the counts and these `fields`.
    pub(super) fn summary(&self, mut fields: Value) -> String {
        let Self { errors, warnings, notes, caveats, .. } = *self;
        fields["violations"] = (errors + warnings + notes).into();
        for (name, number) in [("errors", errors), ("warnings", warnings), ("notes", notes), ("caveats", caveats)] {
            fields[name] = number.into();
        }
        self.excuses.add_to(&mut fields);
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
pub fn join(mut names: impl Iterator<Item = impl std::fmt::Display>, most: usize) -> String {
    let mut listed: Vec<_> = names.by_ref().take(most).map(|name| name.to_string()).collect();
    let last = match names.count() {
        0 => listed.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if listed.is_empty() { last } else { format!("{} and {last}", listed.join(", ")) }
}
