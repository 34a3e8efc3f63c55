//! The last record of a check: each property's verdict, and what was read.

use monitor_core::Verdict;
use serde_json::{Map, json};

use super::{Row, Sharded, table};
use crate::memory;
use crate::report::outcome::count;
use crate::report::printer::Conclusion;
use crate::report::{Estimated, Outcome, estimates, for_terminal};
use crate::trace::Census;

/// A list names at most this many events.
const MOST_LISTED: usize = 3;

pub struct TraceSummary<'a> {
    pub trace: &'a str,
    pub census: &'a Census,
    pub properties: Vec<Judged<'a>>,
    /// By property, if there is a model.
    pub estimates: &'a [Estimated],
    /// Why the lack of a violation proves nothing.
    pub doubt: Option<String>,
    pub is_prefix: bool,
    pub shard: Option<Sharded>,
}

/// How a property fared.
pub struct Judged<'a> {
    pub name: &'a str,
    pub verdict: Option<Verdict>,
    pub violations: u64,
    pub matches: u64,
    pub shown: u64,
}

impl TraceSummary<'_> {
    fn verdict(&self, property: &Judged) -> String {
        // An unfinished trace may well have had no event yet, and the language has a verdict for that.
        let is_yet_to_begin = self.is_prefix
            && self.census.records == self.census.undeclared
            && self.census.lost.max(self.census.missing) == 0;
        let is_unknown = self.doubt.is_some() && property.violations == 0 && !is_yet_to_begin;
        let found = (property.violations > 0).then_some(Verdict::False);
        property.verdict.or(found).filter(|_| !is_unknown).map_or_else(|| "unknown".into(), |it| it.to_string())
    }
}

impl Conclusion for TraceSummary<'_> {
    fn json(&self, outcome: &Outcome) -> String {
        let verdicts: Map<_, _> = self.properties.iter().map(|it| (it.name.into(), self.verdict(it).into())).collect();
        let Census { records, undeclared, lost, missing, .. } = self.census;
        let lost = lost.max(missing);
        let mut fields = json!({ "events": records, "undeclared": undeclared, "lost": lost, "verdicts": verdicts });
        estimates::add_to(&mut fields, self.properties.iter().map(|it| it.name).zip(self.estimates));
        memory::add_to(&mut fields);
        self.shard.iter().for_each(|shard| fields["shard"] = json!(shard));
        outcome.summary(fields)
    }

    fn text(&self, outcome: &Outcome) -> String {
        let rows = self.properties.iter().enumerate().map(|(index, property)| {
            let Judged { name, violations, matches, shown, .. } = *property;
            Row {
                name,
                verdict: self.verdict(property),
                violations,
                matches,
                shown,
                estimate: self.estimates.get(index),
            }
        });
        let clean = match self.is_prefix {
            _ if self.properties.iter().any(|it| it.verdict.is_none()) => "no violations in the part that was watched",
            true => "no violations so far",
            false => "no violations",
        };
        let (headline, events) = (outcome.headline(self.doubt.clone(), clean), count(self.census.records, "event"));
        let shard = String::from_iter(self.shard.iter().map(|it| format!("shard {} of {}: ", it.number, it.check.of)));
        let mut last = format!("rvtrace: {shard}{headline}; read {events} from {}", self.trace);
        if self.census.undeclared > 0 {
            last += &format!(", {} of them undeclared: {}", self.census.undeclared, examples(&self.census.examples));
        }
        let shed = memory::lines().into_iter().map(|line| format!("rvtrace: {line}"));
        table(&Vec::from_iter(rows), outcome)
            .into_iter()
            .chain(shed)
            .chain([last])
            .map(|line| for_terminal(&line) + "\n")
            .collect()
    }
}

/// The first few names.
pub fn examples<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter();
    let listed: Vec<_> = names.by_ref().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    match (listed.is_empty(), names.next()) {
        (true, _) => "no event".into(),
        (false, Some(_)) => format!("{} and others", listed.join(", ")),
        (false, None) => listed.join(", "),
    }
}
