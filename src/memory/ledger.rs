//! What has been shed: a caveat the first time for each holder, and counts for the summary.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

use super::size::Size;
use super::{BUDGET, Budget};
use crate::locks::LockProperty;
use crate::mutex::lock;
use crate::report::{Caveat, count};

const HELP: &str = "raise --max-memory";

/// Something that has memory to shed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Property(String),
    Interval(String),
    Locks,
    Classes,
    /// By its module.
    DebugInfo(String),
}

#[derive(Default)]
pub struct Ledger {
    /// How often, and how many bytes in all.
    shed: BTreeMap<Part, (u64, usize)>,
    /// By property, the findings that were only counted.
    unlisted: BTreeMap<String, u64>,
    is_exceeded: bool,
    untold: Vec<Caveat>,
}

impl Part {
    fn kind_and_name(&self) -> (&'static str, &str) {
        match self {
            Self::Property(name) => ("property", name),
            Self::Interval(name) => ("interval", name),
            Self::Locks => ("locks", LockProperty::Order.name()),
            Self::Classes => ("classes", LockProperty::LatentOrder.name()),
            Self::DebugInfo(module) => ("debug_info", module),
        }
    }

    /// What has been done to so many bytes of it, as a clause.
    fn loss(&self, bytes: usize) -> String {
        let (size, (_, name)) = (Size(bytes), self.kind_and_name());
        match self {
            Self::Property(_) => format!("shed about {size} of what `{name}` remembers"),
            Self::Interval(_) => format!("shed about {size} of the parts of the interval `{name}`"),
            Self::Locks => format!("shed about {size} of the lock graphs of `{name}`"),
            Self::Classes => format!("left out about {size} of the nestings of lock classes for `{name}`"),
            Self::DebugInfo(_) => format!("left the debug information of `{name}` unread, which needs about {size}"),
        }
    }
}

impl Ledger {
    fn say(&mut self, message: String) {
        self.untold.push(Caveat { message, help: Some(HELP.into()) });
    }
}

/// Enters a shedding, and gives the memory back. `consequence` is a clause, and is asked for only the first time.
pub fn note(part: Part, bytes: usize, consequence: impl FnOnce() -> &'static str) {
    let Some(budget) = BUDGET.get() else { return };
    if bytes >= super::LEAST_SHED {
        budget.gauge.tidy();
    }
    let mut ledger = lock(&budget.ledger);
    if !ledger.shed.contains_key(&part) {
        ledger.say(format!("to stay within {}, rvtrace {}; {}", Size(budget.limit), part.loss(bytes), consequence()));
    }
    let (times, total) = ledger.shed.entry(part).or_default();
    (*times, *total) = (*times + 1, *total + bytes);
}

pub fn note_unlisted(property: &str, findings: u64) {
    let Some(budget) = BUDGET.get() else { return };
    let (mut ledger, limit) = (lock(&budget.ledger), Size(budget.limit));
    if !ledger.unlisted.contains_key(property) {
        ledger.say(format!("`{property}` has more findings at once than fit in {limit}, so the rest are only counted"));
    }
    *ledger.unlisted.entry(property.into()).or_default() += findings;
}

pub(super) fn note_excess(budget: &Budget) {
    let mut ledger = lock(&budget.ledger);
    if !std::mem::replace(&mut ledger.is_exceeded, true) {
        ledger.say(format!(
            "rvtrace has gone over its limit of {}, with memory that it could not shed",
            Size(budget.limit)
        ));
    }
}

/// Hands over the caveats that have yet to be written.
#[inline]
pub fn tell(write: impl FnMut(Caveat)) {
    let untold = BUDGET.get().map(|budget| std::mem::take(&mut lock(&budget.ledger).untold));
    untold.into_iter().flatten().for_each(write);
}

/// As [`tell`], before a summary.
pub fn last_look(write: impl FnMut(Caveat)) {
    BUDGET.get().map(Budget::look);
    tell(write);
}

/// How many of the caveats take nothing from the verdicts on locks.
pub fn caveats_beside_locks() -> u64 {
    BUDGET.get().map(|budget| lock(&budget.ledger)).map_or(0, |ledger| {
        let shed = ledger.shed.keys().filter(|part| matches!(part, Part::Property(_) | Part::Interval(_)));
        (shed.count() + ledger.unlisted.len() + usize::from(ledger.is_exceeded)) as u64
    })
}

/// How often anything has been shed.
pub fn sheddings() -> u64 {
    BUDGET.get().map_or(0, |budget| lock(&budget.ledger).shed.values().map(|&(times, _)| times).sum())
}

/// Adds to the fields of a JSON summary.
pub fn add_to(fields: &mut Value) {
    let Some(budget) = BUDGET.get() else { return };
    let ledger = lock(&budget.ledger);
    let shed = Vec::from_iter(ledger.shed.iter().map(|(part, (times, bytes))| {
        let (kind, name) = part.kind_and_name();
        json!({ "kind": kind, "name": name, "times": times, "bytes": bytes })
    }));
    fields["memory"] = json!({ "limit": budget.limit, "shed": shed, "unlisted": ledger.unlisted, "peak": budget.gauge.peak.load(Relaxed) });
}

/// Likewise the lines of a text summary.
pub fn lines() -> Vec<String> {
    let Some(budget) = BUDGET.get() else { return Vec::new() };
    let ledger = lock(&budget.ledger);
    let shed = ledger.shed.iter().map(|(part, &(times, bytes))| match part {
        Part::Property(_) | Part::Interval(_) => format!("{}, in {}", part.loss(bytes), count(times, "step")),
        _ => part.loss(bytes),
    });
    let unlisted =
        ledger.unlisted.iter().map(|(name, &it)| format!("only counted {} of `{name}`", count(it, "further finding")));
    let excess = ledger.is_exceeded.then(|| {
        format!("used {}, which is over the limit of {}", Size(budget.gauge.peak.load(Relaxed)), Size(budget.limit))
    });
    shed.chain(unlisted).chain(excess).collect()
}
