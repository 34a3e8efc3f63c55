//! A cycle as a later run can recognise it: by modules and offsets, since addresses change.

use std::collections::BTreeSet;

use agent::{Held, Layout};

use crate::report::{Suspect, fingerprint};

/// How closely a wait is like an edge, given that both locks are taken at the edge's sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It has the same callers, or the same two variables.
    Loose,
    /// It has the same callers, and its locks are the same variables or none.
    Exact,
}

/// A module's name and an offset in it. It is `None` outside all modules.
type Spot = Option<u64>;

/// A thread holds one lock and waits for another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    sites: [Spot; 2],
    locks: [Spot; 2],
    stack: u64,
}

/// The edges that can be told apart, in order.
pub struct Target(Vec<Edge>);

impl Edge {
    fn new(layout: &Layout, sites: [u64; 2], locks: [u64; 2], stack: &[u64]) -> Self {
        let spot = |address| layout.locate(address).map(|(loaded, offset)| fingerprint((loaded.module.name(), offset)));
        let stack = fingerprint(Vec::from_iter(stack.iter().copied().map(spot)));
        Self { sites: sites.map(spot), locks: locks.map(spot), stack }
    }

    fn fit(&self, other: &Self) -> Option<Fit> {
        match (self.stack == other.stack, self.locks == other.locks) {
            (true, true) => Some(Fit::Exact),
            (true, false) => Some(Fit::Loose),
            (false, is_same) => (is_same && !self.locks.contains(&None)).then_some(Fit::Loose),
        }
    }
}

impl Target {
    pub fn of(Suspect { edges, layout, .. }: &Suspect) -> Self {
        let edges = edges.iter().map(|edge| {
            let (layout, both) = (edge.process.as_ref().map_or(layout, |(_, own)| own), [&edge.held, &edge.wanted]);
            Edge::new(layout, both.map(|it| it.site), both.map(|it| it.lock.address), &edge.stack)
        });
        Self(BTreeSet::from_iter(edges).into_iter().collect())
    }

    pub fn edges(&self) -> usize {
        self.0.len()
    }

    /// The edges that a wait is like.
    pub fn fits(
        &self,
        layout: &Layout,
        both: [&Held; 2],
        stack: &[u64],
    ) -> impl Iterator<Item = (usize, Fit)> + use<'_> {
        let wait = Edge::new(layout, both.map(|it| it.site), both.map(|it| it.lock.address), stack);
        let (sites, first) = (wait.sites, self.0.partition_point(|edge| edge.sites < wait.sites));
        let alike = self.0.iter().enumerate().skip(first).take_while(move |(_, edge)| edge.sites == sites);
        alike.filter_map(move |(index, edge)| Some((index, edge.fit(&wait)?)))
    }
}
