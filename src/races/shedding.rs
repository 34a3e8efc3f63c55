//! Keeps what the races remember within `--max-memory`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Races, VIEW_CONSISTENCY, views};
use crate::memory::{self, LEAST_SHED, Part};

/// About what the details of an access have on the heap.
const DETAIL_BYTES: usize = 256;

impl Races {
    /// It follows so many more events.
    pub fn keep_within_limit(&mut self, events: usize) {
        let Some(mut spare) = self.meter.due(events) else { return };
        let mut rules = Vec::from_iter(self.footprints());
        rules.sort_by_key(|&(_, bytes)| Reverse(bytes));
        for (rule, bytes) in rules {
            if bytes < LEAST_SHED || bytes as isize <= spare {
                return;
            }
            self.processes.values_mut().for_each(|member| member.engine.shed(rule));
            self.shed.insert(rule);
            let freed = bytes.saturating_sub(self.footprints().get(&rule).copied().unwrap_or(0));
            let name = self.spec.properties.get(rule).map_or(VIEW_CONSISTENCY, |property| &property.name);
            memory::note(Part::Property(name.into()), freed, || "a race with one of its older events is missed");
            spare += freed as isize;
        }
    }

    fn footprints(&self) -> BTreeMap<usize, usize> {
        let mut rules = BTreeMap::new();
        let all = self.processes.values().flat_map(|member| member.engine.footprints(DETAIL_BYTES));
        all.for_each(|(rule, bytes)| *rules.entry(rule).or_default() += bytes);
        rules
    }

    /// View consistency has the verdict of the property of the watched variables.
    pub(super) fn has_shed(&self, property: usize) -> bool {
        let is_of_watch = || self.spec.properties[property].events().any(|it| self.spec.events[it.0].is_of_watch());
        self.shed.contains(&property) || self.shed.contains(&views::RULE) && is_of_watch()
    }
}
