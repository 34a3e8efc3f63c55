//! Waits under so many locks that an edge from each would take quadratic time and room.
//!
//! Such holds make a *pile* of *rungs*, which are nodes of the graph. Edges with no witness lead from a lock to its rung,
//! and from there to the rung above. A wait is one edge, from the top rung. So the components are those that all the
//! edges would give, and only inside a component is a wait *unfolded* into edges from locks.

use std::hash::BuildHasher;
use std::iter::successors;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::edges::{Edge, Edges, FROM, Node, TO};
use crate::slab::Id;
use crate::witness::{HeldLock, Witnesses};
use crate::{Hold, ThreadId};

/// A wait under more locks than these is piled. Fewer are better off with edges, which different sets of them share.
pub const MOST_UNPILED: usize = 512;
/// A rung's entries in two tables that are about half full.
const RUNG_BYTES: usize = 144;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rung {
    below: Option<Id<Node>>,
    pub lock: HeldLock,
    pub site: u64,
    height: usize,
    /// A hash of its lock and all below, whatever their sites.
    fingerprint: u64,
}

/// Some holds, oldest first, each with its rung.
pub type Pile = Vec<(Hold, Id<Node>)>;

#[derive(Default)]
pub struct Piles {
    rungs: HashMap<Id<Node>, Rung>,
    nodes: HashMap<Rung, Id<Node>>,
    /// That of each thread's last wait. Its next is likely to begin alike.
    latest: HashMap<ThreadId, Pile>,
    latest_holds: usize,
}

impl Piles {
    pub fn is_rung(&self, node: Id<Node>) -> bool {
        self.rungs.contains_key(&node)
    }

    /// As much of the pile of these holds as is known at once.
    pub fn take_latest(&mut self, thread: ThreadId, held: &[Hold]) -> Pile {
        let mut pile = self.latest.remove(&thread).unwrap_or_default();
        self.latest_holds -= pile.len();
        pile.truncate(pile.iter().zip(held).take_while(|((known, _), hold)| known == *hold).count());
        pile
    }

    pub fn keep_latest(&mut self, thread: ThreadId, pile: Pile) {
        self.latest_holds += pile.len();
        self.latest.insert(thread, pile);
    }

    /// The next lock at its place may look the same.
    pub fn lock_ended(&mut self, lock: Id<Node>, graph: &Edges) {
        if !self.latest.is_empty() && self.has(lock, graph) {
            self.forget_latest();
        }
    }

    fn forget_latest(&mut self) {
        (self.latest, self.latest_holds) = Default::default();
    }

    pub fn has(&self, lock: Id<Node>, graph: &Edges) -> bool {
        graph.neighbours(lock, FROM).any(|node| self.is_rung(node))
    }

    pub fn locks_among(&self, mut nodes: Vec<Id<Node>>) -> Vec<Id<Node>> {
        nodes.retain(|&node| !self.is_rung(node));
        nodes
    }

    pub fn push(&mut self, pile: &mut Pile, hold: Hold, lock: HeldLock, graph: &mut Edges) {
        let below = pile.last().map(|&(_, node)| node);
        let fingerprint = hash_on(below.map_or(0, |below| self.rungs[&below].fingerprint), lock);
        let rung = Rung { below, lock, site: hold.site, height: pile.len(), fingerprint };
        let node = *self.nodes.entry(rung).or_insert_with(|| {
            let node = graph.add_placeless_node();
            below.into_iter().chain(lock.node(&graph.nodes)).for_each(|from| _ = graph.add_edge([from, node]));
            self.rungs.insert(node, rung);
            node
        });
        pile.push((hold, node));
    }

    /// A rung, and all below it.
    pub fn down_from(&self, top: Id<Node>) -> impl Iterator<Item = (Id<Node>, &Rung)> {
        successors(Some(top), |node| self.rungs[node].below).map(|node| (node, &self.rungs[&node]))
    }

    /// What the shortest cycles of a component may go through: the edges of some waits, and the rungs of some holds.
    ///
    /// A cycle need not go on from a wait to the same pile grown taller, since the next wait holds all the same locks.
    pub fn crossings(&self, members: &[Id<Node>], graph: &mut Edges) -> (Vec<Id<Edge>>, HashSet<Id<Node>>) {
        let rungs = Vec::from_iter(members.iter().filter_map(|node| Some((*node, self.rungs.get(node)?))));
        let members = HashSet::from_iter(members.iter().copied().filter(|_| !rungs.is_empty()));
        // The rung of each neighbour within the component, if it is one.
        let around = |graph: &Edges, lock, end| {
            let neighbours = graph.neighbours(lock, end).filter(|node| members.contains(node));
            Vec::from_iter(neighbours.map(|node| self.rungs.get(&node)))
        };
        let (mut waits, mut holds) = (Vec::new(), HashSet::default());
        for (node, rung) in rungs {
            let lock = rung.lock.node(&graph.nodes).filter(|lock| members.contains(lock));
            if lock.is_some_and(|lock| around(graph, lock, TO).into_iter().any(|before| !rests_on(Some(rung), before)))
            {
                holds.insert(node);
            }
            for edge in Vec::from_iter(graph.leaving(node)) {
                let wanted = graph.edges[edge].ends[TO];
                if members.contains(&wanted) && !self.is_rung(wanted) {
                    graph.edges[edge].is_cyclic = true;
                    let leads_elsewhere =
                        around(graph, wanted, FROM).into_iter().any(|next| !rests_on(next, Some(rung)));
                    waits.extend(leads_elsewhere.then_some(edge));
                }
            }
        }
        (waits, holds)
    }

    /// Removes the waits whose held locks have all ended, and the rungs that lead to no wait.
    pub fn sweep(&mut self, graph: &mut Edges, witnesses: &mut Witnesses) {
        self.forget_latest();
        let mut all = Vec::from_iter(self.rungs.iter().map(|(&node, &rung)| (node, rung)));
        all.sort_unstable_by_key(|(node, rung)| (rung.height, node.index()));
        let mut alive = HashSet::default();
        for (node, rung) in &all {
            if rung.lock.node(&graph.nodes).is_some() || rung.below.is_some_and(|below| alive.contains(&below)) {
                alive.insert(*node);
            }
        }
        for (node, rung) in all.into_iter().rev() {
            if !graph.neighbours(node, FROM).any(|next| alive.contains(&node) || self.is_rung(next)) {
                graph.remove_node(node, |first| witnesses.discard(first));
                self.rungs.remove(&node);
                self.nodes.remove(&rung);
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.rungs.len() * RUNG_BYTES + self.latest_holds * size_of::<(Hold, Id<Node>)>()
    }
}

fn hash_on(below: u64, lock: HeldLock) -> u64 {
    FixedState::default().hash_one((below, lock))
}

/// Whether both are rungs, and the first has the locks of the second and one more.
fn rests_on(upper: Option<&Rung>, lower: Option<&Rung>) -> bool {
    upper.zip(lower).is_some_and(|(upper, lower)| upper.fingerprint == hash_on(lower.fingerprint, upper.lock))
}
