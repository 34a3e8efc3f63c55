//! The records that need no picture, as tables. Those of a type that is not known here are shown all the same.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use serde_json::Value;

use super::text::{Datum, Prose, words};
use super::{profile, wide};
use crate::report::Caveat;
use crate::report::outcome::count;
use crate::report::saved::Saved;

const MOST_ROWS: usize = 1000;
const ANSWER: &str = "answer";
/// Columns that lead, in this order.
const LEADING: [&str; 4] = ["message", "property", "bindings", "values"];
/// The fields of a summary that other parts of the page have.
const TOLD: [&str; 8] = ["type", "text", "verdicts", "violations", "errors", "warnings", "notes", "caveats"];

pub fn caveat(Caveat { message, help }: &Caveat) -> Markup {
    html! { li { (Prose(message)) @if let Some(help) = help { div.quiet { "help: " (Prose(help)) } } } }
}

pub fn answers(report: &Saved) -> Option<Markup> {
    let answers = Vec::from_iter(report.others.iter().filter(|record| record["type"] == ANSWER));
    (!answers.is_empty()).then(|| table(&answers))
}

pub fn others(report: &Saved) -> Option<Markup> {
    let mut by_type = IndexMap::<_, Vec<_>>::new();
    report.others.iter().for_each(|it| by_type.entry(it["type"].as_str().unwrap_or_default()).or_default().push(it));
    by_type.retain(|name, _| ![ANSWER, profile::RECORD].contains(name));
    let fields = report.summary.iter().filter_map(Value::as_object).flatten();
    let fields = Vec::from_iter(fields.filter(|(name, value)| !TOLD.contains(&name.as_str()) && !is_empty(value)));
    (report.remarks.len() + by_type.len() + fields.len() > 0).then(|| {
        html! {
            @if !report.remarks.is_empty() { h3 { "Remarks" } ul { @for remark in &report.remarks { (caveat(remark)) } } }
            @for (name, records) in &by_type { h3.kind { (words(name)) } (table(records)) }
            @if !fields.is_empty() {
                h3 { "Summary" }
                dl { @for (name, value) in fields { dt { (words(name)) } dd { (Datum(value)) } } }
            }
        }
    })
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
}

fn table(records: &[&Value]) -> Markup {
    let (shown, left_out) = records.split_at(records.len().min(MOST_ROWS));
    let fields = shown.iter().filter_map(|record| record.as_object()).flatten();
    let names = fields.filter(|(name, value)| *name != "type" && !is_empty(value)).map(|(name, _)| name.as_str());
    let mut columns = IndexSet::<_>::from_iter(names);
    columns.sort_by_key(|name| LEADING.iter().position(|leading| leading == name).unwrap_or(LEADING.len()));
    let cell = |name: &str, value: &Value| match value {
        Value::String(clause) if ["message", "help", "finding"].contains(&name) => html! { (Prose(clause)) },
        _ => html! { @if !value.is_null() { (Datum(value)) } },
    };
    let table = html! {
        table {
            tr { @for name in &columns { th.kind { (words(name)) } } }
            @for record in shown { tr { @for name in &columns { td { (cell(name, &record[name])) } } } }
        }
    };
    html! {
        (wide("rows", table))
        @if !left_out.is_empty() { p.quiet { (Prose("`--format json` has ")) (count(left_out.len() as u64, "more row")) "." } }
    }
}
