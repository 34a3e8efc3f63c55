//! Tells which violations of a run repeat one that was shown, and counts them.

use foldhash::HashMap;
use language::spec::Spec;
use monitor_core::{Kind, Sites, Violation};

use crate::report::call_site::CallSite;
use crate::report::finding::Stack;
use crate::report::repeats::{Endings, fingerprint};

/// A violation that happened more than once.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Repeated {
    pub property: String,
    /// That of the one that was shown.
    pub message: String,
    /// Where the last event of its witness happened.
    pub site: Option<String>,
    /// With the one that was shown.
    pub count: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prevented: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub matched: bool,
}

impl Repeated {
    /// It has yet to be counted.
    pub fn new(property: &str, message: &str, site: Option<String>, kind: Kind) -> Self {
        let (prevented, matched) = (kind == Kind::Prevented, kind == Kind::Matched);
        Self { property: property.into(), message: message.into(), site, count: 0, prevented, matched }
    }
}

#[derive(Default)]
pub struct Shown {
    reports: Vec<Repeated>,
    /// Indexes into those.
    endings: Endings<usize>,
    /// Indexes into those, by what the monitor counts under.
    by_sites: HashMap<Sites, usize>,
}

impl Shown {
    /// The key of its finding, and whether that is new. `stacks` are those of its witness.
    pub fn admit(&mut self, violation: &Violation, spec: &Spec, stacks: &[Stack]) -> (u64, bool) {
        let Violation { property, severity, kind, ref message, ref witness, .. } = *violation;
        let key = |site| fingerprint((property, severity, kind, site));
        let mut sites = witness.iter().zip(stacks).map(|(witnessed, stack)| (witnessed.event, CallSite::of(stack)));
        let last = sites.next_back();
        let last_event = last.as_ref().map(|(event, _)| *event);
        let others = sites.map(|(event, site)| (key(Some((event, site))), Some(event) == last_event));

        let known = self.endings.admit((key(last), others), self.reports.len(), |_| true);
        let index = known.unwrap_or(self.reports.len());
        if known.is_none() {
            let site = stacks.iter().rev().find_map(Stack::focused).map(ToString::to_string);
            self.reports.push(Repeated::new(&spec.properties[property].name, message, site, kind));
        }
        self.reports[index].count += 1;
        self.by_sites.extend(violation.sites.map(|sites| (sites, index)));
        (fingerprint(("property", index)), known.is_none())
    }

    /// Adds what the monitor has counted, and forgets as it has.
    pub fn add(&mut self, repeats: Vec<(Sites, u64)>) {
        for (sites, count) in repeats {
            self.by_sites.get(&sites).into_iter().for_each(|&index| self.reports[index].count += count);
        }
        self.by_sites.clear();
    }

    pub fn repeated(self) -> Vec<Repeated> {
        self.reports.into_iter().filter(|report| report.count > 1).collect()
    }
}
