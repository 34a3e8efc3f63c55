//! A rule for each property that was checked.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::message;
use crate::locks::LockProperty;
use crate::races::VIEW_CONSISTENCY;
use crate::report::finding::Severity::{self, Error, Warning};
use crate::report::saved::Saved;
use crate::report::violation;

pub struct Rules<'a>(BTreeMap<&'a str, Rule>);

/// What the findings of a property tell of it.
#[derive(Default)]
struct Rule {
    index: usize,
    severity: Option<Severity>,
    origin: Option<String>,
}

impl<'a> Rules<'a> {
    pub fn of(report: &'a Saved) -> Self {
        let mut rules = BTreeMap::from_iter(report.verdicts().map(|(property, _)| (property, Rule::default())));
        for (finding, _) in &report.findings {
            let rule = rules.entry(&finding.property).or_default();
            if finding.extra.kind != monitor_core::Kind::Matched {
                rule.severity.get_or_insert(finding.severity);
            }
            rule.origin = violation::declaration(finding).map(|(file, line)| format!("{file}:{line}"));
        }
        rules.values_mut().enumerate().for_each(|(index, rule)| rule.index = index);
        Self(rules)
    }

    pub fn index(&self, property: &str) -> usize {
        self.0[property].index
    }

    pub fn descriptors(&self) -> Vec<Value> {
        self.0.iter().map(|(property, rule)| descriptor(property, rule)).collect()
    }
}

fn descriptor(property: &str, Rule { severity, origin, .. }: &Rule) -> Value {
    let own = own(property).filter(|_| origin.is_none());
    let (severity, meaning, cure, tag) = match own {
        Some((severity, [meaning, cure])) => (Some(severity), meaning.into(), cure.into(), "concurrency"),
        None => {
            let place = origin.as_ref().map_or_else(|| "in the spec".into(), |origin| format!("at {origin}"));
            let cure = format!("Compare the events of the code flow with the property, which is declared {place}.");
            (*severity, format!("The events of a run break the property `{property}`."), cure, "correctness")
        }
    };
    let mut descriptor = json!({
        "id": property,
        "shortDescription": message(&meaning),
        "fullDescription": message(&format!("{meaning} {cure}")),
        "help": message(&cure),
        "properties": { "tags": [tag] },
    });
    severity.iter().for_each(|level| descriptor["defaultConfiguration"] = json!({ "level": level }));
    descriptor
}

/// For a property that rvtrace defines itself: its severity, what a violation means and what cures one.
fn own(name: &str) -> Option<(Severity, [&'static str; 2])> {
    Some(match name {
        "data_race" => (
            Error,
            [
                "Two threads use a variable, one of them to write, with no lock or order between them.",
                "Hold one lock at both places, or make the variable atomic.",
            ],
        ),
        VIEW_CONSISTENCY => (
            Warning,
            [
                "One thread uses two variables in one hold of a lock, and another in two.",
                "If they belong together, keep the lock from the use of one to that of the other.",
            ],
        ),
        _ => LockProperty::named(name).map(|property| (property.severity(), meaning_and_cure(property)))?,
    })
}

fn meaning_and_cure(property: LockProperty) -> [&'static str; 2] {
    use LockProperty::{Deadlock, DestroyLocked, ExitLocked, Hierarchy, LatentOrder, Order, UnlockUnowned};
    match property {
        Order => ["Locks are taken in orders that can deadlock.", "Take them in one order everywhere."],
        LatentOrder => [
            "Locks are taken in opposite orders, though something has kept them from deadlocking so far.",
            "Take them in one order everywhere, before a change removes what keeps them apart.",
        ],
        Deadlock => ["Threads have hung, each waiting for the next.", "Remove one of the waits of the cycle."],
        Hierarchy => ["A lock is taken against the declared order.", "Keep to the order, or use a try-lock."],
        UnlockUnowned => {
            ["A thread unlocks a lock that it does not hold.", "Unlock it once, in the thread that took it."]
        }
        DestroyLocked => ["A lock is destroyed while it is held.", "Unlock it first, and wait for its other users."],
        ExitLocked => ["A thread ends while it holds a lock.", "Unlock it on every path out of the thread."],
    }
}
