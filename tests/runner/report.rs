//! What rvtrace wrote with `--format json`.

use std::fs;

use indexmap::IndexMap;
use libtest_mimic::Failed;
use serde_json::Value;

use crate::require;
use crate::sandbox::{Outcome, Sandbox};

/// The start of a command whose report [`Report::read`] finds.
pub const RVTRACE: &[&str] = &["rvtrace", "--format", "json", "--output", FILE];
const FILE: &str = "report.jsonl";

pub struct Report {
    pub text: String,
    pub summary: Value,
    records: Vec<Value>,
}

impl Report {
    /// Reads the report of a run, which must be whole and have lost nothing.
    pub fn read(sandbox: &Sandbox, run: &Outcome) -> Result<Self, Failed> {
        let text = fs::read_to_string(sandbox.path(FILE)).unwrap_or_default();
        let mut records = text.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        let summary = records.pop().unwrap_or_default();
        require(summary["type"] == "summary", || format!("no summary, and status {}:\n{}", run.status, run.stderr))?;
        require(summary["lost"] == 0, || format!("events were lost: {summary}"))?;
        Ok(Self { text, summary, records })
    }

    pub fn violations(&self, severity: &str) -> impl Iterator<Item = &Value> {
        self.records.iter().filter(move |record| record["type"] == "violation" && record["severity"] == severity)
    }

    /// Each as `name(value,…)`, but for `startup` and `shutdown`.
    pub fn events(&self) -> Vec<String> {
        /// A `Value` would sort the arguments by name.
        #[derive(serde::Deserialize)]
        struct Event {
            event: String,
            args: IndexMap<String, Value>,
        }
        let all = self.text.lines().filter(|line| line.starts_with(r#"{"type":"event""#));
        let all = all.map(|line| serde_json::from_str::<Event>(line).unwrap());
        let show = |it: Event| format!("{}({})", it.event, it.args.values().map(plain).collect::<Vec<_>>().join(","));
        all.filter(|it| !matches!(&*it.event, "startup" | "shutdown")).map(show).collect()
    }

    /// Each with its help.
    pub fn caveats(&self) -> Vec<String> {
        let caveats = self.records.iter().filter(|record| record["type"] == "caveat");
        caveats.map(|caveat| format!("{}; {}", plain(&caveat["message"]), plain(&caveat["help"]))).collect()
    }

    /// The frames of a function in the witnesses of errors.
    pub fn frames(&self, function: &str) -> impl Iterator<Item = &Value> {
        let steps = self.violations("error").flat_map(|error| elements(&error["witness"]));
        let name = |frame: &Value| frame["function"].as_str()?.split('(').next().map(str::to_owned);
        steps.flat_map(|step| elements(&step["stack"])).filter(move |frame| name(frame).as_deref() == Some(function))
    }
}

/// A string has no quotes.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn elements(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}
