//! Counts how often each violation of a spec's property happened, over all reports.

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::report::finding::Finding;
use crate::report::properties::Repeated;

/// All that a summary tells of a violation that was repeated.
type Likeness = (String, String, Option<String>, bool, bool);

#[derive(Default)]
pub struct Repeats {
    /// By the key of the finding that is shown.
    counts: IndexMap<u64, Repeated, foldhash::fast::RandomState>,
    /// The keys of the findings of the run that is being read, in order.
    of_run: HashMap<Likeness, Vec<u64>>,
}

impl Repeats {
    /// For each finding that is read, whether it is shown or repeats another.
    pub fn add(&mut self, key: u64, finding: &Finding) {
        if finding.in_trace.is_some() || !finding.is_of_events() {
            return;
        }
        let own = Repeated::new(&finding.property, &finding.message, finding.last_site(), finding.extra.kind);
        self.of_run.entry(likeness(&own)).or_default().push(key);
        let repeated = self.counts.entry(key).or_insert(own);
        repeated.count = repeated.count.saturating_add(1);
    }

    /// Adds those that a run has only counted. Several may be alike, and are then in the order of their findings.
    pub fn end_run(&mut self, summary: &Value) {
        let mut of_run = std::mem::take(&mut self.of_run);
        for counted in
            summary["repeats"].as_array().into_iter().flatten().filter_map(|it| Repeated::deserialize(it).ok())
        {
            let keys = of_run.entry(likeness(&counted)).or_default();
            let key = if keys.is_empty() { crate::report::fingerprint(likeness(&counted)) } else { keys.remove(0) };
            let more = counted.count.saturating_sub(1);
            let repeated = self.counts.entry(key).or_insert(Repeated { count: 1, ..counted });
            repeated.count = repeated.count.saturating_add(more);
        }
    }

    pub fn into_repeated(self) -> Vec<Repeated> {
        self.counts.into_values().filter(|repeated| repeated.count > 1).collect()
    }
}

fn likeness(repeated: &Repeated) -> Likeness {
    let Repeated { property, message, site, prevented, matched, .. } = repeated.clone();
    (property, message, site, prevented, matched)
}
