//! Reads a JSON report back. Every document is made from one, so a run and `rvtrace report` give the same.

mod finding;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::Error;
use serde_json::Value;

use super::Caveat;
use super::finding::Finding;
use crate::triage::Identity;
pub use finding::SavedFrame;
use finding::Violation;

/// A document has this many violations of each property of a trace, and this many other records of each type.
pub const MOST_IN_DOCUMENT: u64 = 1000;

/// A report, as `--format json` has it.
#[derive(Default)]
pub struct Saved {
    /// With the matches, and those that a baseline or a suppression excuses.
    pub findings: Vec<(Finding, Identity)>,
    pub caveats: Vec<Caveat>,
    pub remarks: Vec<Caveat>,
    /// The records of all other types but `event`, in order.
    pub others: Vec<Value>,
    /// `None` if the run did not get to its end.
    pub summary: Option<Value>,
    pub rigour: Rigour,
    /// How many of the others there were, by type and property.
    counts: BTreeMap<(String, String), u64>,
}

/// What fails a run.
#[derive(Clone, Copy, Default)]
pub struct Rigour {
    /// Warnings, notes and caveats do too.
    pub is_strict: bool,
    /// No finding does, since all go into a new baseline.
    pub accepts_all: bool,
}

/// One line of a report.
pub enum Record {
    Finding(Box<(Finding, Identity)>),
    ShownBy(ShownBy),
    Caveat(Caveat),
    Remark(Caveat),
    Summary(Value),
    Event,
    /// With its type.
    Other(String, Value),
}

#[derive(Deserialize)]
struct Typed {
    r#type: String,
}

#[derive(Deserialize)]
pub struct ShownBy {
    /// From 1.
    pub finding: usize,
    pub commands: Vec<String>,
    #[serde(default)]
    pub more: u64,
}

impl Record {
    pub fn parse(line: &str) -> serde_json::Result<Self> {
        let kind = serde_json::from_str::<Typed>(line)?.r#type;
        Ok(match kind.as_str() {
            "violation" | "match" | "known" | "suppressed" => {
                Self::Finding(Box::new(serde_json::from_str::<Violation>(line)?.into_finding(&kind)))
            }
            "shown_by" => Self::ShownBy(serde_json::from_str(line)?),
            "caveat" => Self::Caveat(serde_json::from_str(line)?),
            "remark" => Self::Remark(serde_json::from_str(line)?),
            "summary" => Some(serde_json::from_str::<Value>(line)?)
                .filter(|summary| summary["verdicts"].is_object())
                .map(Self::Summary)
                .ok_or_else(|| Error::missing_field("verdicts"))?,
            "event" => Self::Event,
            _ => Self::Other(kind, serde_json::from_str(line)?),
        })
    }
}

impl Caveat {
    /// What any other record says to people. An answer of an earlier version has no message.
    pub(super) fn of_record(fields: &Value) -> Self {
        let bare = || format!("{}; with {}", fields["values"], fields["bindings"]);
        let help = fields["help"].as_str().map(From::from);
        Self { message: fields["message"].as_str().map_or_else(bare, From::from), help }
    }
}

impl Saved {
    pub fn new(rigour: Rigour) -> Self {
        Self { rigour, ..Self::default() }
    }

    pub fn add(&mut self, record: &str) -> serde_json::Result<()> {
        match Record::parse(record)? {
            Record::Finding(finding) => self.findings.push(*finding),
            Record::ShownBy(ShownBy { finding, commands, more }) => {
                if let Some((finding, _)) = self.findings.get_mut(finding.wrapping_sub(1)) {
                    (finding.extra.commands, finding.extra.more_commands) = (commands, more);
                }
            }
            Record::Caveat(caveat) => self.caveats.push(caveat),
            Record::Remark(remark) => self.remarks.push(remark),
            Record::Summary(summary) => self.summary = Some(summary),
            Record::Event => {}
            Record::Other(kind, fields) => self.add_other(kind, fields),
        }
        Ok(())
    }

    fn add_other(&mut self, kind: String, fields: Value) {
        let property = fields["property"].as_str().map(|name| format!(" of `{name}`")).unwrap_or_default();
        let count = self.counts.entry((kind.clone(), property.clone())).or_default();
        *count += 1;
        if *count <= MOST_IN_DOCUMENT {
            self.others.push(fields);
        } else if *count == MOST_IN_DOCUMENT + 1 {
            let message = format!("only the first {MOST_IN_DOCUMENT} `{kind}` records{property} are here");
            self.remarks.push(Caveat { message, help: Some("--format json lists them all".into()) });
        }
    }

    /// Whether every run in it got to its end.
    pub fn is_complete(&self) -> bool {
        self.summary.as_ref().is_some_and(|summary| summary["cut_short"] != true)
    }
}
