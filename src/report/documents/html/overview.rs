//! The top of the page: the verdict, the counts, and all that takes from them.

use maud::{Markup, html};
use monitor_core::Kind;
use serde_json::Value;

use super::text::{Prose, Text};
use crate::report::finding::Severity;
use crate::report::outcome::{count, list};
use crate::report::saved::Saved;
use crate::triage::Standing;

/// Further caveats are folded.
const MOST_OPEN: usize = 5;

pub struct Overview<'a> {
    report: &'a Saved,
    pub headline: String,
    /// The class that colours it.
    tone: &'static str,
    /// Why the lack of a violation proves less than it might, as clauses.
    doubts: Vec<String>,
    counts: Vec<(u64, &'static str)>,
}

impl<'a> Overview<'a> {
    pub fn of(report: &'a Saved) -> Self {
        let summary = report.summary.as_ref().unwrap_or(&Value::Null);
        let violations = || report.findings.iter().filter(|(finding, _)| finding.extra.kind != Kind::Matched);
        let new = |severity| violations().filter(move |it| it.1.standing == Standing::New && it.0.severity == severity);
        let found = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| (severity, severity.name()));
        // A summary also counts those that a document leaves out.
        let total = |field: &str, listed: usize| summary[field].as_u64().unwrap_or(0).max(listed as u64);
        let found = found.map(|(severity, noun)| (total(&format!("{noun}s"), new(severity).count()), noun));
        let known = total("known", violations().filter(|it| it.1.standing == Standing::Known).count());
        let suppressed = violations().filter(|it| matches!(it.1.standing, Standing::Suppressed(_))).count();
        let suppressed = total("suppressed", suppressed);
        let unlisted = found.iter().fold(known.saturating_add(suppressed), |sum, it| sum.saturating_add(it.0));
        let unlisted = unlisted.saturating_sub(violations().count() as u64);

        let verdicts = Vec::from_iter(summary["verdicts"].as_object().into_iter().flatten());
        let is_blind = summary["events"] == 0 || summary["watched"].as_array().is_some_and(Vec::is_empty);
        let is_judged = |verdict: &Value| verdict != "unknown" && verdict != "out_of_model";
        let unjudged = Vec::from_iter(verdicts.iter().filter(|it| !is_judged(it.1)).map(|it| it.0));
        let is_open = |verdict: &Value| {
            verdict == "inconclusive" || verdict.as_str().is_some_and(|it| it.starts_with("presumably"))
        };
        let is_unfinished = verdicts.iter().any(|it| is_open(it.1));
        let number = |name: &str| summary[name].as_u64().filter(|&number| number > 0);
        let doubts = [
            (!report.is_complete()).then(|| "the run did not get to its end, so more may have gone wrong".into()),
            is_blind.then(|| "no event was seen, so nothing was shown to be right".into()),
            number("lost").map(|lost| format!("lost {}", count(lost, "event"))),
            number("evicted")
                .map(|it| format!("forgot {} to save memory, and any cycle through them", count(it, "lock"))),
            (summary["attached"] == true).then(|| "nothing is known of what came before the attachment".into()),
            (unlisted > 0)
                .then(|| format!("this page leaves out {}; `--format json` has all", count(unlisted, "finding"))),
            (!unjudged.is_empty()).then(|| format!("no verdict on {}", list(&unjudged))),
        ];
        let doubts = Vec::from_iter(doubts.into_iter().flatten());

        let said = Vec::from_iter(found.iter().filter(|it| it.0 > 0).map(|&(number, noun)| count(number, noun)));
        let none = if known.max(suppressed) > 0 { "No new violations" } else { "No violations" };
        let (headline, tone) = match () {
            () if !said.is_empty() => (said.join(", "), found.iter().find(|it| it.0 > 0).map_or("", |it| it.1)),
            () if !report.is_complete() || is_blind => ("No verdict".into(), "doubt"),
            () if verdicts.is_empty() => ("No property was checked".into(), "doubt"),
            () if summary["attached"] == true && report.caveats.is_empty() && number("lost").is_none() => {
                (format!("{none} while attached"), "doubt")
            }
            () if unjudged.len() == verdicts.len() => ("No verdict".into(), "doubt"),
            () if !doubts.is_empty() || !report.caveats.is_empty() => {
                (format!("{none} in the part that was watched"), "doubt")
            }
            () if is_unfinished => (format!("{none} so far"), "doubt"),
            () => (none.into(), "clean"),
        };
        let counts = [
            (Some(known).filter(|&it| it > 0), "known", "known"),
            (Some(suppressed).filter(|&it| it > 0), "suppressed", "suppressed"),
            (Some(report.caveats.len() as u64), "caveat", "caveats"),
            (summary["events"].as_u64(), "event", "events"),
            (summary["threads"].as_u64(), "thread", "threads"),
            (summary["processes"].as_u64(), "process", "processes"),
            (Some(verdicts.len() as u64), "property", "properties"),
        ];
        let counts =
            counts.into_iter().filter_map(|(number, one, many)| Some((number?, if number? == 1 { one } else { many })));
        Self { report, headline, tone, doubts, counts: counts.collect() }
    }

    pub fn write(&self, subject: Option<&str>) -> Markup {
        let caveats = &self.report.caveats;
        let (open, folded) = caveats.split_at(caveats.len().min(MOST_OPEN));
        html! {
            header #verdict class=(self.tone) {
                h1 { (self.headline) }
                @if let Some(subject) = subject { p.subject { code { (Text(subject)) } } }
                p.counts { @for (number, noun) in &self.counts { span { b { (number) } " " (noun) } " " } }
                @if !self.doubts.is_empty() || !open.is_empty() {
                    ul.caveats {
                        @for caveat in open { (super::records::caveat(caveat)) }
                        @for doubt in &self.doubts { li { (Prose(doubt)) } }
                    }
                }
                @if !folded.is_empty() {
                    details {
                        summary { (count(folded.len() as u64, "more caveat")) }
                        ul.caveats { @for caveat in folded { (super::records::caveat(caveat)) } }
                    }
                }
            }
        }
    }
}
