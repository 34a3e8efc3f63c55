//! Tells which violations repeat one that was shown, by their call sites in the source, and counts them.
//!
//! A witness may have more or fewer of the events that led to it, as the monitor still has them. So a repeat is a
//! violation that ends at the same call site as one that was shown, and brings no call site that this one lacked.

use std::collections::BTreeSet;

use foldhash::HashMap;
use language::property::Severity;
use language::spec::Spec;
use monitor_core::{Kind, Sites, Violation};

use crate::report::call_site::CallSite;
use crate::report::finding::Stack;
use crate::report::repeats::fingerprint;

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

#[derive(Default)]
pub struct Shown {
    /// Each with the other call sites of its witness.
    reports: Vec<(Repeated, BTreeSet<u64>)>,
    /// Indexes into those, by property, severity, kind and last call site.
    by_ending: HashMap<(usize, Severity, Kind, Option<u64>), Vec<usize>>,
    /// Indexes into those, by what the monitor counts under.
    by_sites: HashMap<Sites, usize>,
}

impl Shown {
    /// The key of its finding, and whether that is new. `stacks` are those of its witness.
    pub fn admit(&mut self, violation: &Violation, spec: &Spec, stacks: &[Stack]) -> (u64, bool) {
        let events = violation.witness.iter().map(|witnessed| witnessed.event);
        let sites = events.zip(stacks).map(|(event, stack)| (event, fingerprint((event, CallSite::of(stack)))));
        let mut sites: Vec<_> = sites.collect();
        let last = sites.pop();
        let ending = |site| (violation.property, violation.severity, violation.kind, site);
        // An earlier violation of the same kind is in the witness only because it came shortly before.
        let is_culprit = |&(event, site): &(_, u64)| {
            last.is_some_and(|last| {
                event == last.0 && (site == last.1 || self.by_ending.contains_key(&ending(Some(site))))
            })
        };
        let others: BTreeSet<_> = sites.into_iter().filter(|site| !is_culprit(site)).map(|(_, site)| site).collect();

        let alike = self.by_ending.entry(ending(last.map(|(_, site)| site))).or_default();
        let known = alike.iter().copied().find(|&index| others.is_subset(&self.reports[index].1));
        let index = known.unwrap_or_else(|| {
            let (property, message) = (spec.properties[violation.property].name.clone(), violation.message.clone());
            let site = stacks.iter().rev().find_map(Stack::focused).map(ToString::to_string);
            let (prevented, matched) = (violation.kind == Kind::Prevented, violation.kind == Kind::Matched);
            self.reports.push((Repeated { property, message, site, count: 0, prevented, matched }, others));
            *alike.push_mut(self.reports.len() - 1)
        });
        self.reports[index].0.count += 1;
        self.by_sites.extend(violation.sites.map(|sites| (sites, index)));
        (fingerprint(("property", index)), known.is_none())
    }

    /// Adds what the monitor has counted, and forgets as it has.
    pub fn add(&mut self, repeats: Vec<(Sites, u64)>) {
        for (sites, count) in repeats {
            self.by_sites.get(&sites).into_iter().for_each(|&index| self.reports[index].0.count += count);
        }
        self.by_sites.clear();
    }

    pub fn repeated(self) -> Vec<Repeated> {
        self.reports.into_iter().map(|(report, _)| report).filter(|report| report.count > 1).collect()
    }
}
