//! Tells whether the reports of shards make up whole checks.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::report::outcome::join;
use crate::report::trace::{Sharded, ShardedCheck};

/// A fault names at most this many shards.
const MOST_LISTED: usize = 6;
/// Every shard reads the whole trace, so these count once.
const OF_TRACE: [&str; 3] = ["events", "undeclared", "lost"];

#[derive(Default)]
pub struct Shards {
    /// How often each shard of each check has come.
    checks: BTreeMap<ShardedCheck, BTreeMap<u32, u64>>,
    /// The check of each run that is a shard, and does not repeat one.
    of_runs: BTreeMap<usize, ShardedCheck>,
    has_damaged: bool,
}

impl Shards {
    /// Leaves in the summary of a shard only what adds up with the others.
    pub fn add(&mut self, run: usize, summary: &mut Value) {
        let Some(fields) = summary.as_object_mut() else { return };
        let Some(shard) = fields.remove("shard") else { return };
        fields.remove("text");
        let shard = Sharded::deserialize(shard).ok().filter(|it| (1..=it.check.of).contains(&it.number));
        let Some(Sharded { number, check }) = shard else {
            self.has_damaged = true;
            return;
        };
        let seen = self.checks.entry(check.clone()).or_default();
        if !seen.is_empty() {
            fields.retain(|name, _| !OF_TRACE.contains(&name.as_str()));
        }
        if !seen.contains_key(&number) {
            self.of_runs.insert(run, check);
        }
        *seen.entry(number).or_default() += 1;
    }

    /// How many have come.
    pub fn count(&self) -> u64 {
        self.checks.values().flat_map(BTreeMap::values).sum()
    }

    pub fn has(&self, run: usize) -> bool {
        self.of_runs.contains_key(&run)
    }

    /// Whether two runs are different shards of one check, and so have no finding in common.
    pub fn are_disjoint(&self, one: usize, other: usize) -> bool {
        self.has(one) && self.of_runs.get(&one) == self.of_runs.get(&other)
    }

    /// Why they do not, as a clause.
    pub fn fault(&self) -> Option<String> {
        if self.has_damaged {
            return Some("a summary does not say which shard it is of".into());
        }
        let mut partial = self.checks.iter().filter(|(check, seen)| seen.len() < check.of as usize);
        match (partial.next(), partial.next()) {
            (Some((one, _)), Some((other, _))) => Some(format!("the shards differ in {}", difference(one, other))),
            (Some((check, seen)), None) => {
                let missing = (1..=check.of).filter(|number| !seen.contains_key(number));
                Some(clause(missing, check.of as usize - seen.len(), check, "missing"))
            }
            _ => self.checks.iter().find_map(|(check, seen)| {
                let repeated = seen.iter().filter(|(_, times)| **times > 1).map(|(number, _)| *number);
                let count = repeated.clone().count();
                (count > 0).then(|| clause(repeated, count, check, "repeated"))
            }),
        }
    }
}

fn difference(one: &ShardedCheck, other: &ShardedCheck) -> &'static str {
    match () {
        () if one.of != other.of => "how many they are of",
        () if one.spec != other.spec => "their spec or their version of rvtrace",
        () if one.trace != other.trace => "their trace",
        () => "--prefix",
    }
}

fn clause(numbers: impl Iterator<Item = u32>, count: usize, check: &ShardedCheck, state: &str) -> String {
    match count {
        1 => format!("shard {} of {} is {state}", join(numbers, 1), check.of),
        2..=MOST_LISTED => format!("shards {} of {} are {state}", join(numbers, count), check.of),
        _ => format!("{count} of {} shards are {state}", check.of),
    }
}
