//! What a report says of the findings that a baseline knows or a suppression excuses.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::outcome::count;
use super::properties::Repeated;
use super::{Caveat, Finding};
use crate::triage::Standing;

#[derive(Debug, Default)]
pub struct Excuses {
    known: u64,
    suppressed: u64,
    by_property: BTreeMap<String, u64>,
    /// The property, message and site of each that is of a program, as its repeats have them.
    repeatable: BTreeSet<(String, String, Option<String>)>,
    /// Whether a summary has the counts even if they are 0.
    pub are_counted: bool,
}

impl Excuses {
    /// Says how many its property has had.
    pub fn add(&mut self, finding: &Finding, standing: &Standing) -> u64 {
        *if *standing == Standing::Known { &mut self.known } else { &mut self.suppressed } += 1;
        if finding.in_trace.is_none() {
            self.repeatable.insert((finding.property.clone(), finding.message.clone(), finding.last_site()));
        }
        let so_far = self.by_property.entry(finding.property.clone()).or_default();
        *so_far += 1;
        *so_far
    }

    pub fn of(&self, property: &str) -> u64 {
        self.by_property.get(property).copied().unwrap_or(0)
    }

    /// Whether it repeats one of these.
    pub fn covers(&self, Repeated { property, message, site, matched, .. }: &Repeated) -> bool {
        !matched && self.repeatable.contains(&(property.clone(), message.clone(), site.clone()))
    }

    /// A clause, if there are any.
    pub fn text(&self) -> Option<String> {
        match (self.known, self.suppressed) {
            (0, 0) => None,
            (known, 0) => Some(count(known, "known finding")),
            (0, suppressed) => Some(count(suppressed, "suppressed finding")),
            (known, suppressed) => Some(format!("{known} known and {suppressed} suppressed findings")),
        }
    }

    pub fn add_to(&self, summary: &mut Value) {
        if self.are_counted || !self.by_property.is_empty() {
            (summary["known"], summary["suppressed"]) = (self.known.into(), self.suppressed.into());
        }
    }
}

/// Whoever waits for a process that has hung must be told why, even if the finding is not shown.
pub fn hang(finding: &Finding, standing: &Standing) -> Option<Caveat> {
    let pid = hung_process(finding)?;
    let excuse = match standing {
        Standing::Suppressed(rule) => format!("`{rule}` suppresses"),
        _ => "the baseline has".into(),
    };
    Some(Caveat {
        message: format!("process {pid} is in a deadlock that {excuse}: {}", finding.message),
        help: Some("--on-deadlock kill ends a process that has hung".into()),
    })
}

/// A repeat of a deadlock cannot wait for the end, which it may keep from coming. `title` is that of the one shown.
pub fn hang_again(finding: &Finding, title: Option<&str>) -> Option<Caveat> {
    let (pid, title) = (hung_process(finding)?, title.unwrap_or("a deadlock that is known or suppressed"));
    Some(Caveat { message: format!("process {pid} too has {title}"), help: None })
}

fn hung_process(finding: &Finding) -> Option<i64> {
    finding.pid.filter(|_| finding.is_deadlock() && finding.extra.cycles.is_some())
}
