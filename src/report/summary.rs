//! The last record of a launch's report: what was watched, and what follows from it.

use serde_json::{Map, Value, json};

use super::outcome::count;
use super::printer::Conclusion;
use super::{Outcome, escape};

/// The text names at most this many modules.
const MOST_MODULES: usize = 4;

/// What a run watched.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The properties that were checked.
    pub properties: Vec<String>,
    /// Lock acquisitions.
    pub events: u64,
    /// Events that could not be delivered.
    pub lost: u64,
    /// Locks that were forgotten to keep memory flat.
    pub evicted: u64,
    /// How many processes ran.
    pub processes: u64,
    /// How many threads ran.
    pub threads: u64,
    /// Where the probes were. If this is empty, the run saw nothing and is not called clean.
    pub watched: Vec<Watched>,
}

/// A module that had probes.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Watched {
    /// Its file name.
    pub module: String,
    /// How many of its functions were probed.
    pub functions: usize,
}

impl Conclusion for Summary {
    fn json(&self, outcome: &Outcome) -> String {
        let violated = &outcome.violated;
        let otherwise = if self.doubt().is_some() || outcome.caveats > 0 { "unknown" } else { "true" };
        let verdict = |name: &String| (name.clone(), if violated.contains(name) { "false" } else { otherwise }.into());
        let verdicts: Map<String, Value> = self.properties.iter().chain(violated).map(verdict).collect();
        let fields = json!({
            "events": self.events,
            "lost": self.lost,
            "verdicts": verdicts,
            "evicted": self.evicted,
            "processes": self.processes,
            "threads": self.threads,
            "watched": self.watched,
        });
        outcome.summary(fields)
    }

    fn text(&self, outcome: &Outcome) -> String {
        let clean = if outcome.caveats > 0 { "no violations in the part that was watched" } else { "no violations" };
        let mut clauses = vec![outcome.headline(self.doubt(), clean)];
        if !self.watched.is_empty() {
            clauses.push(format!(
                "saw {} in {} of {}, through {}",
                count(self.events, "lock acquisition"),
                count(self.threads, "thread"),
                count(self.processes, "process"),
                self.probes(),
            ));
        }
        if self.evicted > 0 {
            clauses.push(format!("forgot {} to save memory, and any cycle through them", count(self.evicted, "lock")));
        }
        format!("rvtrace: {}\n", escape::for_terminal(&clauses.join("; ")))
    }
}

impl Summary {
    /// Why the lack of a violation proves nothing.
    fn doubt(&self) -> Option<String> {
        if self.watched.is_empty() {
            Some("nothing was watched".into())
        } else if self.lost > 0 {
            Some(format!("lost {}", count(self.lost, "event")))
        } else {
            (self.events == 0).then(|| "no watched lock was ever taken".into())
        }
    }

    fn probes(&self) -> String {
        let functions = count(self.watched.iter().map(|watched| watched.functions as u64).sum(), "function");
        let names: Vec<_> = self.watched.iter().take(MOST_MODULES).map(|watched| watched.module.as_str()).collect();
        match self.watched.len() - names.len() {
            0 => format!("{functions} of {}", names.join(", ")),
            more => format!("{functions} of {} and {more} more", names.join(", ")),
        }
    }
}
