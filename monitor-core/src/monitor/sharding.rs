//! Confines a monitor to one shard of a check.

use super::Monitor;
use crate::Verdict;
use crate::compile::is_finite;
use crate::shard::{Placed, Portion, Shard};
use crate::unjudged::Unjudged;

/// About how many steps of an automaton one of any other engine costs, at the least. So many also pay for a thread.
const HEAVY: usize = 3;

impl Monitor {
    /// Has it judge only its part of the trace, though it must still be fed every record. Together the shards find what
    /// one monitor would, and none finds what another does. That does not hold with a model or a limit on memory.
    ///
    /// # Panics
    /// If it has had a record, or has been confined before.
    pub fn confine_to(&mut self, shard: Shard) {
        assert!(self.records == 0 && self.shard == Shard::WHOLE, "a monitor is confined once, before any record");
        self.shard = shard;
        let mut unsplit = 0;
        for (index, checker) in self.checkers.iter_mut().enumerate().filter(|_| shard != Shard::WHOLE) {
            if let Some(key) = checker.split_key(&self.spec) {
                self.world.atoms.keep_stable_hashes();
                checker.confine_to(Portion { key, shard });
                continue;
            }
            if !shard.has_job(unsplit) {
                self.elsewhere.push(index);
                // Every shard needs the events that it emits.
                if self.spec.properties[index].emitted().is_empty() {
                    *checker = Box::new(Unjudged);
                }
            }
            unsplit += 1;
        }
    }

    /// Whether shards divide the slices of a property, given by its index. If not, one of them judges it whole.
    pub fn is_split(&self, property: usize) -> bool {
        self.checkers[property].split_key(&self.spec).is_some()
    }

    /// Whether shards on threads would be faster than one monitor, and [`in_order`](crate::shard::in_order) would keep
    /// each cause before its effects.
    pub fn gains_from_threads(&self) -> bool {
        let costs = self.spec.properties.iter().enumerate().map(|(index, property)| {
            let is_light = property.is_of_races() || is_finite(property) && property.lets.is_empty();
            (if is_light { 1 } else { HEAVY }, self.is_split(index))
        });
        let (total, indivisible) = costs.fold((0, 0), |(total, indivisible), (cost, is_split)| {
            (total + cost, if is_split { indivisible } else { cost.max(indivisible) })
        });
        self.derivation.is_none() && total - indivisible >= HEAVY
    }

    /// As [`Self::findings`], for [joining](crate::shard::in_order) with those of other shards.
    pub fn placed_findings(&mut self) -> Vec<Placed> {
        let (findings, mut splits) = (self.take_placed(|_| true), vec![None; self.checkers.len()]);
        let placed = findings.into_iter().map(|(end, finding)| {
            let is_of_split = *splits[finding.property].get_or_insert_with(|| self.is_split(finding.property));
            Placed { end, is_of_split, finding }
        });
        placed.collect()
    }

    /// The [sure verdict](Self::sure_verdicts) on its part of each property that it has a part in, with the index.
    pub fn shard_verdicts(&mut self) -> Vec<(usize, Option<Verdict>)> {
        let verdicts = self.sure_verdicts().into_iter().enumerate();
        verdicts.filter(|(index, _)| self.elsewhere.binary_search(index).is_err()).collect()
    }
}
