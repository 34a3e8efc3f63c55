//! SARIF 2.1.0, as the standard has it and as GitHub's code scanning and VS Code read it.

mod logical;
mod message;
mod places;
mod result;
mod rules;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::asides::UNFINISHED;
use crate::report::in_json;
use crate::report::saved::Saved;
use crate::triage::Standing;
use message::message;
use places::Places;
use rules::Rules;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
struct Run {
    #[serde(flatten)]
    rest: Value,
    results: Vec<Box<RawValue>>,
}

pub fn write(report: &Saved) -> String {
    let (rules, mut places) = (Rules::of(report), Places::new());
    // The standard has either all results of a run say how they stand to a baseline, or none.
    let has_baseline = report.summary.as_ref().is_some_and(|summary| summary.get("known").is_some())
        || report.findings.iter().any(|(_, identity)| identity.standing == Standing::Known);
    let results = report.findings.iter().map(|(finding, identity)| {
        // As a tree it takes twenty times the memory.
        let result = result::of(finding, identity, rules.index(&finding.property), has_baseline, &mut places);
        to_raw_value(&result).expect("a value is JSON")
    });
    let results = Vec::from_iter(results);
    let mut run = json!({
        "tool": { "driver": {
            "name": "rvtrace",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.descriptors(),
        }},
        "invocations": [invocation(report)],
        "columnKind": "utf16CodeUnits",
    });
    places.add_to(&mut run);
    if let Some(summary) = &report.summary {
        run["properties"] = json!({ "summary": summary });
    }
    let log = Log { schema: SCHEMA, version: "2.1.0", runs: [Run { rest: run, results }] };
    in_json(serde_json::to_string(&log).expect("a log is JSON")) + "\n"
}

/// A run is successful if it got to its end, whatever it found.
fn invocation(report: &Saved) -> Value {
    let unfinished = (!report.is_complete()).then(|| ("error", "unfinished", UNFINISHED.into()));
    let notifications = (unfinished.into_iter())
        .chain(report.caveats.iter().map(|caveat| ("warning", "caveat", caveat.in_one_line())))
        .chain(report.asides().map(|(kind, aside)| ("note", kind, aside)))
        .chain(report.summary_lines().last().map(|&line| ("note", "summary", line.into())));
    let notification = |(level, kind, text): (&str, &str, String)| {
        let lines = Vec::from_iter(text.lines().map(message::escaped));
        json!({ "level": level, "descriptor": { "id": kind }, "message": { "text": lines.join("\n") } })
    };
    json!({
        "executionSuccessful": report.is_complete(),
        "toolExecutionNotifications": Vec::from_iter(notifications.map(notification)),
    })
}
