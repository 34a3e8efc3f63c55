//! The summary of merged reports.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::shards::Shards;
use crate::report::outcome::{count, list};
use crate::report::printer::Conclusion;
use crate::report::trace::{Row, table};
use crate::report::{Outcome, for_terminal, summary};

/// Of several runs' verdicts on a property, the first of these stands.
const VERDICTS: [&str; 7] =
    ["false", "out_of_model", "presumably_false", "unknown", "inconclusive", "presumably_true", "true"];
/// The counts that are made anew, since a finding of several runs counts once.
const COUNTS: [&str; 7] = ["violations", "errors", "warnings", "notes", "caveats", "known", "suppressed"];

#[derive(Default)]
pub struct Totals {
    /// The sum of the summaries.
    fields: Value,
    /// How many runs there were, and how many of them have no summary.
    runs: u64,
    cut_short: u64,
    pub shards: Shards,
    /// How many new violations, and how many matches, each property of a trace has had.
    pub of_traces: HashMap<(String, bool), u64>,
    /// For each property of a trace that has more violations than are shown: how many it has, and how many are.
    pub abridged: BTreeMap<String, (u64, u64)>,
}

impl Totals {
    /// `None` for a run that did not get to its end.
    pub fn add(&mut self, run: usize, summary: Option<Value>) {
        let Some(mut summary) = summary else {
            (self.runs, self.cut_short) = (self.runs.saturating_add(1), self.cut_short + 1);
            return;
        };
        self.shards.add(run, &mut summary);
        self.runs = self.runs.saturating_add(summary["reports"].as_u64().unwrap_or(1));
        self.cut_short += u64::from(summary["cut_short"] == true);
        // They are counted anew.
        summary.get_mut("repeats").and_then(Value::as_array_mut).into_iter().for_each(Vec::clear);
        add(&mut self.fields, summary);
    }

    fn fields(&self, outcome: &Outcome) -> Value {
        let mut fields = self.fields.as_object().cloned().unwrap_or_default();
        // Probabilities do not add up.
        fields.retain(|name, _| name != "type" && name != "text" && (name != "estimates" || self.runs == 1));
        fields.retain(|name, _| !COUNTS.contains(&name.as_str()));
        let mut verdicts = self.fields["verdicts"].as_object().cloned().unwrap_or_default();
        let is_partial = self.cut_short > 0 || self.shards.fault().is_some();
        if is_partial {
            verdicts.values_mut().for_each(|verdict| add(verdict, "unknown".into()));
            fields.insert("cut_short".into(), true.into());
        }
        for name in &outcome.violated {
            let verdict = verdicts.entry(name).or_insert(Value::Null);
            *verdict = if *verdict == "out_of_model" { verdict.take() } else { "false".into() };
        }
        fields.entry("repeats").and_modify(|repeats| *repeats = json!(outcome.repeated));
        fields.insert("verdicts".into(), verdicts.into());
        fields.extend((self.runs > 1).then(|| ("reports".into(), self.runs.into())));
        for name in ["events", "lost"].into_iter().filter(|_| is_partial) {
            fields.entry(name).or_insert(json!(0));
        }
        fields.into()
    }

    /// What a run said itself, if it is the only one and its counts still stand.
    fn own_text(&self, outcome: &Outcome) -> Option<Vec<String>> {
        let now: Value = serde_json::from_str(&self.json(outcome)).ok()?;
        let stands = |name: &&str| now[*name].as_u64().unwrap_or(0) == self.fields[*name].as_u64().unwrap_or(0);
        let lines = self.fields["text"].as_array().filter(|_| self.runs == 1 && COUNTS.iter().all(stands))?;
        let abridge = |line: &str| match line.split_once(' ').and_then(|(property, _)| self.abridged.get(property)) {
            Some((all, shown)) => {
                line.replace(&format!("({all} violations)"), &format!("({all} violations, {shown} shown)"))
            }
            None => line.into(),
        };
        Some(lines.iter().filter_map(Value::as_str).map(abridge).collect())
    }

    fn merged_text(&self, outcome: &Outcome) -> Vec<String> {
        let fields = self.fields(outcome);
        let number = |name: &str| fields[name].as_u64();
        let mut lines = Vec::from_iter(outcome.repeated.iter().map(summary::repeated));
        let is_of_shards = self.shards.count() == self.runs;
        let abridged = self.abridged.iter().filter(|_| !is_of_shards);
        lines.extend(abridged.map(|(name, (all, shown))| format!("`{name}` has {all} violations, {shown} shown")));

        let verdicts = fields["verdicts"].as_object().cloned().unwrap_or_default();
        let inapplicable = fields["inapplicable"].as_array().map_or(&[][..], |names| names);
        let having = |verdict: &str| Vec::from_iter(verdicts.iter().filter(|(_, its)| *its == verdict).map(|it| it.0));
        let mut unknown = having("unknown");
        let is_all_unknown = unknown.len() == verdicts.len();
        unknown.retain(|name| !inapplicable.iter().any(|other| other == *name));
        let doubt = match number("lost") {
            _ if let Some(fault) = self.shards.fault() => Some(fault),
            _ if self.cut_short > 0 => Some(format!("{} did not end", count(self.cut_short, "run"))),
            Some(lost @ 1..) => Some(format!("lost {}", count(lost, "event"))),
            _ if is_all_unknown && fields["attached"] != true => Some("no property could be judged in full".into()),
            _ => None,
        };
        if doubt.is_none() && !unknown.is_empty() {
            lines.push(format!("no verdict on {}", list(&unknown)));
        }
        if let Some(functions) = fields["unwatched_waits"].as_array() {
            let functions = list(functions.iter().filter_map(Value::as_str));
            lines.push(format!("threads waited on futexes of no watched lock in {functions}"));
        }
        let clean = match () {
            () if outcome.caveats > 0 || !unknown.is_empty() => "no violations in the part that was watched",
            () if !having("presumably_true").is_empty() || !having("presumably_false").is_empty() => {
                "no violations so far"
            }
            () => "no violations",
        };
        lines.push(format!("{}; {}", outcome.headline(doubt, clean), self.extent()));
        let table = if is_of_shards { self.table(&verdicts, outcome) } else { Vec::new() };
        table.into_iter().chain(lines.into_iter().map(|line| format!("rvtrace: {line}"))).collect()
    }

    /// The one that the whole check would have printed, but in the order of the names.
    fn table(&self, verdicts: &Map<String, Value>, outcome: &Outcome) -> Vec<String> {
        let rows = verdicts.iter().map(|(name, verdict)| {
            let [new, matches] = [false, true].map(|it| self.of_traces.get(&(name.clone(), it)).copied().unwrap_or(0));
            let shown = self.abridged.get(name).map_or(new, |&(_, shown)| shown);
            let (verdict, violations) = (verdict.as_str().unwrap_or("unknown").into(), new + outcome.excuses.of(name));
            Row { name, verdict, violations, matches, shown, estimate: None }
        });
        table(&Vec::from_iter(rows), outcome)
    }

    /// What was seen, in the words of the run if there is only one.
    fn extent(&self) -> String {
        let own = self.fields["text"].as_array().filter(|_| self.runs == 1).and_then(|lines| lines.last()?.as_str());
        let start = |line: &str| ["; saw ", "; read ", "; merged "].iter().filter_map(|verb| line.find(verb)).min();
        if let Some(extent) = own.and_then(|line| line[start(line)?..].strip_prefix("; ")) {
            return extent.into();
        }
        let counted = |field: &str, noun| self.fields[field].as_u64().map(|number| count(number, noun));
        let events = counted("events", "event").map(|events| format!(", of {events}"));
        let actors = counted("threads", "thread").zip(counted("processes", "process"));
        let actors = actors.map(|(threads, processes)| format!(" in {threads} of {processes}"));
        let evicted = counted("evicted", "lock").filter(|_| self.fields["evicted"] != 0);
        let evicted = evicted.map(|locks| format!("; forgot {locks} to save memory, and any cycle through them"));
        format!(
            "read {}{}",
            count(self.runs, "report"),
            String::from_iter([events, actors, evicted].into_iter().flatten())
        )
    }
}

impl Conclusion for Totals {
    fn json(&self, outcome: &Outcome) -> String {
        outcome.summary(self.fields(outcome))
    }

    fn text(&self, outcome: &Outcome) -> String {
        let lines = self.own_text(outcome).unwrap_or_else(|| self.merged_text(outcome));
        lines.iter().map(|line| for_terminal(line) + "\n").collect()
    }
}

fn add(sum: &mut Value, part: Value) {
    let rank = |verdict: &str| VERDICTS.iter().position(|other| *other == verdict);
    match (sum, part) {
        (Value::Object(sum), Value::Object(part)) => {
            for (name, part) in part {
                let sum = sum.entry(&name).or_insert(Value::Null);
                // A limit is that of each run.
                if name != "limit" || !sum.is_number() {
                    add(sum, part);
                }
            }
        }
        (Value::Array(sum), Value::Array(mut part)) => {
            part.retain(|item| !sum.contains(item));
            sum.extend(part);
        }
        (Value::Number(sum), Value::Number(part)) => {
            *sum = sum.as_u64().unwrap_or(0).saturating_add(part.as_u64().unwrap_or(0)).into();
        }
        (Value::Bool(sum), Value::Bool(part)) => *sum |= part,
        (Value::String(sum), Value::String(part)) if rank(&part) < rank(sum) => *sum = part,
        (sum @ Value::Null, part) => *sum = part,
        _ => {}
    }
}
