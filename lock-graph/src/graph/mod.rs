//! The graph of one process: what goes in, when it is searched, and what is forgotten.
//!
//! Components are brought up to date in batches, from the new edges that could close a cycle. The next batch waits for
//! a number of dependencies in proportion to the work of the last, so a dependency costs a constant on any graph. A
//! topological order that is repaired after each edge has no such bound, and cannot split a component when a lock ends.

mod piling;

use crate::edges::{Edges, FROM, Node, TO};
use crate::findings::Findings;
use crate::piles::{MOST_UNPILED, Piles};
use crate::slab::Id;
use crate::witness::{HeldLock, Link, Witness, Witnesses};
use crate::{Cycle, Dependency, Hold, Lock, Losses, Order, Place, ThreadId, components, search};

const SMALLEST_BATCH: usize = 1024;
/// The least growth in bytes between two sweeps.
const SWEEP_INTERVAL: usize = 256 << 10;

/// The dependencies among the locks of one process.
#[derive(Default)]
pub struct Graph {
    edges: Edges,
    witnesses: Witnesses,
    piles: Piles,
    findings: Findings,
    losses: Losses,
    /// The locks whose `is_unsettled` was set.
    unsettled: Vec<Id<Node>>,
    /// Locks that have ended, but may be on a cycle that has not been looked for yet.
    dying: Vec<Id<Node>>,
    /// How many more dependencies the next batch waits for.
    batch_room: usize,
    dependencies: u32,
    held: Vec<HeldLock>,
    most_bytes: usize,
    sweep_at: usize,
    evicted_bytes: usize,
}

impl Graph {
    /// An empty graph, which forgets the locks that have lain unused for longest rather than grow past `most_bytes`.
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, batch_room: SMALLEST_BATCH, sweep_at: SWEEP_INTERVAL.min(most_bytes), ..Self::default() }
    }

    /// Where creates, joins and barriers are told.
    pub fn order(&mut self) -> &mut Order {
        &mut self.witnesses.order
    }

    /// A lock begins, so any earlier one at its place has ended.
    pub fn lock_created(&mut self, place: Place, site: u64) {
        self.lock_destroyed(place);
        self.edges.add_node(place, Some(site), self.dependencies);
        self.limit_memory();
    }

    /// A lock ends, and takes its edges with it.
    pub fn lock_destroyed(&mut self, place: Place) {
        let Some(id) = self.edges.vacate(place) else { return };
        self.piles.lock_ended(id, &self.edges);
        let node = &self.edges.nodes[id];
        if !self.unsettled.is_empty() && node.is_end(FROM) && node.is_end(TO) {
            self.dying.push(id);
        } else {
            self.remove(id);
        }
    }

    /// What is known of the lock at a place. A `stamp` rules out what is known of an earlier one.
    pub fn lock(&self, place: Place, stamp: Option<u32>) -> Lock {
        let node = self.edges.node_at(place).map(|id| &self.edges.nodes[id]);
        let node = node.filter(|node| node.stamp.zip(stamp).is_none_or(|(known, stamp)| known == stamp));
        node.map_or(Lock { place, created_at: None }, Node::lock)
    }

    /// Whether it knows of a lock at a place.
    pub fn has(&self, place: Place) -> bool {
        self.edges.node_at(place).is_some()
    }

    /// Adds a dependency, and gives those of its holds that may be new to the graph.
    pub fn add<'a>(&mut self, dependency: Dependency<'a>) -> &'a [Hold] {
        self.dependencies = self.dependencies.wrapping_add(1);
        let mut new = dependency.held;
        match new.len() {
            ..=MOST_UNPILED => self.add_edges(dependency),
            _ => new = &new[self.add_piled(dependency)..],
        }
        self.batch_room = self.batch_room.saturating_sub(new.len().max(1));
        if self.batch_room == 0 {
            self.settle();
        }
        self.limit_memory();
        new
    }

    fn add_edges(&mut self, dependency: Dependency) {
        let mut held = std::mem::take(&mut self.held);
        held.clear();
        held.extend(dependency.held.iter().map(|hold| self.resolve(hold)));
        let wanted = self.resolve(&dependency.wanted).node(&self.edges.nodes);
        let held_set = self.witnesses.held_set(&held);
        for (hold, lock) in dependency.held.iter().zip(&held) {
            // One place with two stamps, or both held and wanted, makes no edge.
            if let Some((from, to)) = lock.node(&self.edges.nodes).zip(wanted).filter(|(from, to)| from != to) {
                let witness = self.witnesses.describe(&dependency, hold, held_set);
                self.add_witness([from, to], witness);
            }
        }
        self.held = held;
    }

    /// Looks for the cycles of three or more locks that the dependencies so far have made. Many dependencies bring this
    /// about by themselves; call it when they pause, and at the end.
    pub fn settle(&mut self) {
        if self.unsettled.is_empty() {
            return;
        }
        let (components, mut steps) = components::reachable(&mut self.edges, &self.unsettled);
        for members in components {
            if members.iter().any(|&member| self.edges.nodes[member].is_unsettled) {
                let unfolding = self.unfold(&members);
                let members = self.piles.locks_among(members);
                let effort = search::judge(&members, &mut self.edges, &self.witnesses, &mut self.findings);
                steps += unfolding.steps + effort.steps;
                self.losses.unfinished_searches += u64::from(unfolding.is_unfinished || effort.is_unfinished);
            }
        }
        self.batch_room = steps.max(SMALLEST_BATCH);
        for id in self.unsettled.drain(..) {
            if self.edges.nodes.get(id).is_some() {
                self.edges.nodes[id].is_unsettled = false;
            }
        }
        while let Some(id) = self.dying.pop() {
            self.remove(id);
        }
    }

    /// A real cycle for each set of locks that makes one, whatever its sites, and whether that is all of them.
    pub fn every_real_cycle(&mut self) -> (Vec<Cycle>, bool) {
        self.settle();
        let (locks, mut cycles) = (Vec::from_iter(self.edges.nodes.iter().map(|(id, _)| id)), Vec::new());
        let (components, _) = components::reachable(&mut self.edges, &locks);
        let mut is_whole = true;
        for members in components {
            let members = self.piles.locks_among(members);
            is_whole &= search::list(&members, &mut self.edges, &self.witnesses, &mut cycles);
        }
        (cycles, is_whole)
    }

    /// Anything may have happened unseen before now: locks may have ended, and threads may have been put in order. Only
    /// the cycles so far are kept, and the knowledge of which have been reported.
    pub fn forget_past(&mut self) {
        self.settle();
        let (findings, losses) = (std::mem::take(&mut self.findings), self.losses);
        *self = Self { findings, losses, evicted_bytes: self.evicted_bytes, ..Self::new(self.most_bytes) };
        *self.order() = Order::with_unknown_past();
    }

    /// Changes `most_bytes`, and returns what it was.
    pub fn limit(&mut self, most_bytes: usize) -> usize {
        self.sweep_at = self.sweep_at.min(most_bytes);
        std::mem::replace(&mut self.most_bytes, most_bytes)
    }

    /// Forgets every lock and frees their memory, as [`Self::forget_past`] does, and counts them as evicted.
    pub fn evict_all(&mut self) {
        self.losses.evicted += self.locks().filter(|(_, node)| node.has_edges()).count() as u64;
        self.evicted_bytes += self.bytes();
        self.forget_past();
    }

    /// About how much memory the evicted locks had.
    pub fn evicted_bytes(&self) -> usize {
        self.evicted_bytes
    }

    /// Drops the dependencies that a running thread has made so far.
    pub fn forget_dependencies(&mut self, thread: ThreadId) {
        if !self.order().take_is_witness(thread) {
            return;
        }
        for id in Vec::from_iter(self.edges.edges.iter().filter_map(|(id, edge)| edge.witness.and(Some(id)))) {
            let first = &mut self.edges.edges[id].witness;
            self.witnesses.discard_of(thread, first);
            if first.is_none() {
                self.edges.remove_edge(id);
            }
        }
    }

    /// The cycles that have been found since the last call.
    pub fn take_cycles(&mut self) -> Vec<Cycle> {
        std::mem::take(&mut self.findings.cycles)
    }

    /// What has been given up so far.
    pub fn losses(&self) -> Losses {
        self.losses
    }

    /// About how much memory the locks and dependencies take up.
    pub fn bytes(&self) -> usize {
        self.edges.bytes() + self.witnesses.bytes() + self.piles.bytes()
    }

    fn locks(&self) -> impl Iterator<Item = (Id<Node>, &Node)> {
        self.edges.nodes.iter().filter(|&(id, _)| !self.piles.is_rung(id))
    }

    fn resolve(&mut self, hold: &Hold) -> HeldLock {
        let id = match self.edges.node_at(hold.place) {
            Some(id) if self.edges.nodes[id].stamp.is_none_or(|stamp| stamp == hold.stamp) => id,
            earlier => {
                if earlier.is_some() {
                    self.lock_destroyed(hold.place);
                }
                self.edges.add_node(hold.place, None, self.dependencies)
            }
        };
        let node = &mut self.edges.nodes[id];
        node.stamp = Some(hold.stamp);
        node.last_used = self.dependencies;
        HeldLock::new(id, node, hold.shared)
    }

    fn add_witness(&mut self, ends @ [from, to]: [Id<Node>; 2], witness: Witness) {
        let known = self.edges.edge_between(ends);
        let id = known.unwrap_or_else(|| self.edges.add_edge(ends));
        let Edges { nodes, edges, .. } = &mut self.edges;
        if !self.witnesses.add(&mut edges[id].witness, witness, nodes)
            || !nodes[from].is_end(TO)
            || !nodes[to].is_end(FROM)
        {
            return;
        }
        if (known.is_none() || edges[id].is_cyclic) && !std::mem::replace(&mut nodes[to].is_unsettled, true) {
            self.unsettled.push(to);
        }
        if let Some(opposite) = self.edges.edge_between([to, from]) {
            let (witnesses, nodes) = (&self.witnesses, &self.edges.nodes);
            let opposite = witnesses.list(self.edges.edges[opposite].witness);
            let opposite = opposite.map(|old| Link::new([to, from], old, witnesses, nodes));
            self.findings.judge_pairs(Link::new(ends, &witness, witnesses, nodes), opposite, witnesses, nodes);
        }
    }

    fn remove(&mut self, node: Id<Node>) {
        self.edges.remove_node(node, |witnesses| self.witnesses.discard(witnesses));
    }

    fn limit_memory(&mut self) {
        if self.bytes() > self.sweep_at {
            self.sweep();
        }
    }

    #[cold]
    fn sweep(&mut self) {
        self.free_unused();
        let nearly_full = self.most_bytes - self.most_bytes / 8;
        if self.bytes() > nearly_full {
            self.settle();
        }
        while self.bytes() > nearly_full && self.locks().next().is_some() {
            let before = self.bytes();
            self.evict();
            self.free_unused();
            self.evicted_bytes += before.saturating_sub(self.bytes());
        }
        let interval = SWEEP_INTERVAL.max(self.bytes() / 2).max(self.witnesses.peak() * size_of::<Witness>());
        self.sweep_at = self.most_bytes.min(self.bytes() + interval);
    }

    fn free_unused(&mut self) {
        self.piles.sweep(&mut self.edges, &mut self.witnesses);
        self.witnesses.sweep();
    }

    /// Forgets some locks. Those without edges go first, since only their creation site is lost, and then those of piles
    /// that take much of the room.
    fn evict(&mut self) {
        let is_piled_high = self.piles.bytes() > self.bytes() / 8;
        let worth = |id, node: &Node| {
            let is_costly = is_piled_high && self.piles.has(id, &self.edges);
            (node.has_edges(), !is_costly, !self.dependencies.wrapping_sub(node.last_used))
        };
        let mut victims: Vec<_> = self.locks().map(|(id, node)| (worth(id, node), id)).collect();
        let bare = victims.iter().filter(|((has_edges, ..), _)| !has_edges).count();
        let count = victims.len().div_ceil(8);
        let count = if bare > count / 4 { count.min(bare) } else { count };
        victims.select_nth_unstable_by_key(count - 1, |&(worth, _)| worth);
        for &((had_edges, ..), id) in &victims[..count] {
            self.losses.evicted += u64::from(had_edges);
            self.edges.vacate(self.edges.nodes[id].lock().place);
            self.remove(id);
        }
    }
}
