//! The cycles that `--confirm` tries, and what came of each.

use std::sync::Arc;

use agent::Layout;
use serde_json::{Value, json};

use super::finding::Finding;
use super::outcome::count;
use super::{Caveat, CycleEdge, LockFinding, LockProblem, json, list};

/// A cycle that was reported as `lock_order`.
pub struct Suspect {
    pub edges: Vec<CycleEdge>,
    pub layout: Arc<Layout>,
    /// As its report has them.
    message: String,
    cycles: Value,
}

/// What came of trying to make a cycle deadlock.
pub enum Trial {
    Confirmed {
        reruns: u32,
        deadlock: Box<LockFinding>,
    },
    Unconfirmed {
        reruns: u32,
    },
    /// Why not, as a clause.
    Untried(String),
}

impl Suspect {
    pub(super) fn of(raw: &LockFinding, finding: &Finding) -> Option<Self> {
        let LockProblem::Cycle { edges, latent: None } = &raw.problem else { return None };
        let (message, cycles) = (finding.message.clone(), finding.extra.cycles.clone()?);
        Some(Self { edges: edges.clone(), layout: Arc::clone(&raw.layout), message, cycles })
    }

    pub(super) fn remark(&self, trial: &Trial) -> Caveat {
        let mut names = Vec::from_iter(self.cycles[0].as_array().into_iter().flatten().filter_map(Value::as_str));
        names.dedup();
        let cycle = format!("the cycle of {}", list(names));
        let (message, help) = match trial {
            Trial::Confirmed { .. } => (format!("confirmed: {cycle} deadlocked in a rerun with delays"), None),
            Trial::Unconfirmed { reruns } => (
                format!("not confirmed: {cycle} did not deadlock in {} with delays", count((*reruns).into(), "rerun")),
                Some(
                    "it still may, unless a time-out ends a wait, or a flag or a queue keeps its threads apart".into(),
                ),
            ),
            Trial::Untried(why) => (format!("not confirmed: {cycle} was not tried, since {why}"), None),
        };
        Caveat { message, help }
    }

    pub(super) fn json(&self, trial: &Trial) -> String {
        let reruns = match *trial {
            Trial::Confirmed { reruns, .. } | Trial::Unconfirmed { reruns } => reruns,
            Trial::Untried(_) => 0,
        };
        let (confirmed, Caveat { message, help }) = (matches!(trial, Trial::Confirmed { .. }), self.remark(trial));
        let fields = json!({
            "confirmed": confirmed,
            "cycles": self.cycles,
            "finding": self.message,
            "help": help,
            "message": message,
            "reruns": reruns,
        });
        json::line("confirmation", &fields)
    }
}
