//! Puts a wait under many locks into the graph as a [pile](crate::piles), and unfolds it where it is on a cycle.

use foldhash::{HashMap, HashSet};

use super::Graph;
use crate::Dependency;
use crate::edges::{Edge, Node, TO};
use crate::piles::Rung;
use crate::search::Effort;
use crate::slab::Id;

/// How many steps the unfolding of a component's piles may take, and how many of those a new witness counts as.
const UNFOLDING_BUDGET: usize = 4_000_000;
const STEPS_PER_WITNESS: usize = 16;

impl Graph {
    /// Says how many of the holds were in the thread's last pile too.
    #[cold]
    pub(super) fn add_piled(&mut self, dependency: Dependency) -> usize {
        let mut pile = self.piles.take_latest(dependency.thread, dependency.held);
        let known = pile.len();
        for hold in &dependency.held[known..] {
            let lock = self.resolve(hold);
            self.piles.push(&mut pile, *hold, lock, &mut self.edges);
        }
        let (hold, top) = pile[pile.len() - 1];
        self.piles.keep_latest(dependency.thread, pile);
        if let Some(wanted) = self.resolve(&dependency.wanted).node(&self.edges.nodes) {
            let witness = self.witnesses.describe(&dependency, &hold, None);
            self.add_witness([top, wanted], witness);
        }
        known
    }

    /// Gives the piled waits of a component the edges that its cycles need.
    pub(super) fn unfold(&mut self, members: &[Id<Node>]) -> Effort {
        let ((mut waits, crossed), mut steps) = (self.piles.crossings(members, &mut self.edges), 0);
        if !waits.is_empty() {
            let commonness = self.commonness(members);
            waits.sort_by_key(|&wait| commonness[&self.edges.edges[wait].ends[TO]]);
        }
        for wait in waits {
            let Edge { ends: [top, wanted], witness, .. } = self.edges.edges[wait];
            let rungs = Vec::from_iter(self.piles.down_from(top).map(|(node, &rung)| (crossed.contains(&node), rung)));
            let held = self.witnesses.held_set(&Vec::from_iter(rungs.iter().map(|(_, rung)| rung.lock)));
            let witnesses = Vec::from_iter(self.witnesses.list(witness).copied());
            steps += rungs.len();
            for (is_crossed, Rung { lock, site, .. }) in rungs {
                let from = lock.node(&self.edges.nodes).filter(|&from| is_crossed && from != wanted);
                if steps > UNFOLDING_BUDGET {
                    return Effort { steps, is_unfinished: true };
                }
                for (from, witness) in witnesses.iter().filter_map(|witness| Some((from?, witness))) {
                    let witness = self.witnesses.redescribe(witness, (site, lock.is_shared()), held);
                    self.add_witness([from, wanted], witness);
                    steps += STEPS_PER_WITNESS;
                }
            }
        }
        Effort { steps, is_unfinished: false }
    }

    /// For each member, how many witnesses in the component have the rarest site that goes on from it. The waits for the
    /// rarest are unfolded first, so that a busy site cannot use up the budget of the rest.
    fn commonness(&self, members: &[Id<Node>]) -> HashMap<Id<Node>, usize> {
        let (is_member, mut counts) = (HashSet::from_iter(members.iter().copied()), HashMap::<_, usize>::default());
        let sites = |member| {
            let edges = self.edges.leaving(member).map(|edge| &self.edges.edges[edge]);
            let inner = edges.filter(|edge| is_member.contains(&edge.ends[TO]));
            inner.flat_map(|edge| self.witnesses.list(edge.witness)).map(|witness| self.witnesses.context(witness).site)
        };
        members.iter().flat_map(|&member| sites(member)).for_each(|site| *counts.entry(site).or_default() += 1);
        let least = |member| sites(member).map(|site| counts[&site]).min().unwrap_or(usize::MAX);
        members.iter().map(|&member| (member, least(member))).collect()
    }
}
