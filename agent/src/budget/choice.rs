//! Chooses what to shed.

use std::collections::BTreeMap;

use probes::{Budget, Part, Parts};

/// Nanoseconds, by the parts that they were spent for. They are saved only once all of those are shed.
#[derive(Clone, Default)]
pub struct Costs(BTreeMap<Parts, f64>);

impl Costs {
    pub fn add(&mut self, parts: &Parts, nanoseconds: f64) {
        if nanoseconds > 0.0 {
            *self.0.entry(parts.clone()).or_default() += nanoseconds;
        }
    }

    pub fn sum<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        all.flat_map(|costs| &costs.0).for_each(|(parts, &cost)| sum.add(parts, cost));
        sum
    }

    pub fn total(&self) -> f64 {
        self.0.values().sum()
    }

    /// What no shedding can save.
    pub fn of_guards(&self, budget: &Budget) -> f64 {
        self.0.iter().filter(|(parts, _)| !parts.is_disjoint(&budget.guards)).map(|(_, cost)| cost).sum()
    }

    /// What is left once some parts are shed.
    pub fn without(&self, shed: &Parts) -> Self {
        let mut left = Self::default();
        self.0.iter().filter(|(it, _)| !it.is_subset(shed)).for_each(|(parts, &cost)| left.add(&(parts - shed), cost));
        left
    }

    /// Adds the costliest part to those that are shed, and more until the rest, apart from guards, cost `allowed` or less.
    pub fn choose(&self, budget: &Budget, shed: &Parts, allowed: f64) -> Parts {
        let (mut shed, mut left) = (shed.clone(), self.clone());
        while let Some(costliest) = left.costliest(budget) {
            shed.insert(costliest);
            budget.widen(&mut shed);
            left = left.without(&shed);
            if left.total() - left.of_guards(budget) <= allowed {
                break;
            }
        }
        shed
    }

    /// Those that share a probe have equal shares in its cost.
    fn costliest(&self, budget: &Budget) -> Option<Part> {
        let mut shares = BTreeMap::<_, f64>::new();
        for (parts, cost) in self.0.iter().filter(|(parts, _)| parts.is_disjoint(&budget.guards)) {
            parts.iter().for_each(|&part| *shares.entry(part).or_default() += cost / parts.len() as f64);
        }
        shares.into_iter().max_by(|first, second| first.1.total_cmp(&second.1)).map(|(part, _)| part)
    }
}
