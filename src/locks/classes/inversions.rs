//! Finds the cycles among the classes of one process that none of its single locks have made.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use agent::ThreadId;
use foldhash::{HashMap, HashSet};
use lock_graph::{Cycle, Dependency, Graph, Place, Step};

use super::Class;
use super::classed::Classed;
use super::hierarchy::Ranking;
use super::nestings::Hold;
use crate::memory::{self, Part};
use crate::report::{ClassEdge, Finding, Resolver, Showing, class_cycle, fingerprint, wording};

/// Past this many holds, new nestings are dropped. Programs have far fewer ways to nest their classes.
const MOST_HOLDS: usize = 1 << 15;
/// About what a hold takes, with its share of its nesting and of the graph.
const HOLD_BYTES: usize = 512;
/// This many frames tell nestings apart.
const FRAMES: usize = 4;
/// The number of all locks that have no class. Nothing waits for them, but they may be gates.
const UNKNOWN: u64 = u64::MAX;

/// The keys of a run's notes, by their classes and the call sites of each edge. Namesakes in another program have none
/// of those sites.
pub type Noted = HashMap<(u64, u64), u64>;

pub struct Inversions {
    /// The index of each is its thread in the graph, since any thread might run any code.
    pub nestings: Vec<Classed>,
    seen: HashSet<u64>,
    holds: usize,
    pub has_dropped: bool,
    numbers: HashMap<String, u64>,
    graph: Graph,
    /// The edges of the cycles that have been reported of single locks.
    excused: HashSet<[u64; 2]>,
    /// The sets of classes whose inversion it has shown.
    shown: HashSet<Vec<String>>,
    /// Those cycles by their classes, each with the reason why it was only latent.
    pub cycles: BTreeSet<(BTreeSet<String>, Option<&'static str>)>,
}

impl Default for Inversions {
    fn default() -> Self {
        let (nestings, seen, numbers, excused, shown, cycles) = Default::default();
        Self {
            nestings,
            seen,
            holds: 0,
            has_dropped: false,
            numbers,
            graph: Graph::new(usize::MAX >> 1),
            excused,
            shown,
            cycles,
        }
    }
}

impl Inversions {
    pub fn add(&mut self, nesting: Classed) {
        let is_edge = |class: &Class| !class.is_vague() && class.name != nesting.wanted.name;
        if nesting.wanted.is_vague() || !nesting.held.iter().any(|(_, class)| class.as_deref().is_some_and(is_edge)) {
            return;
        } else if self.holds >= MOST_HOLDS {
            self.has_dropped = true;
            return;
        } else if (self.holds * HOLD_BYTES) as isize > memory::spare().max(memory::LEAST_SHED as isize) {
            self.has_dropped = true;
            let bytes = nesting.held.len() * HOLD_BYTES;
            return memory::note(Part::Classes, bytes, || "an inversion of classes may be missed");
        }
        let held = Vec::from_iter(nesting.held.iter().map(|(hold, class)| self.hold(hold, class.as_deref())));
        let wanted = self.hold(&nesting.raw.wanted, Some(&nesting.wanted));
        let ways = Vec::from_iter(held.iter().chain([&wanted]).map(|hold| (hold.site, hold.shared)));
        let stack = &nesting.raw.stack[..nesting.raw.stack.len().min(FRAMES)];
        if self.seen.insert(self.seen.hasher().hash_one((ways, stack))) {
            let thread = lock_graph::ThreadId(self.nestings.len() as u32);
            self.graph.add(Dependency { thread, wanted, held: &held, stack });
            self.holds += held.len();
            self.nestings.push(nesting);
        }
    }

    /// `locks` has the classes that each lock of a reported cycle may be of, the likeliest first.
    pub fn excuse(&mut self, locks: &[Vec<String>], reason: Option<&'static str>) {
        for (held, wanted) in locks.iter().zip(locks.iter().cycle().skip(1)) {
            for pair in held.iter().flat_map(|held| wanted.iter().map(move |wanted| [held, wanted])) {
                let pair = pair.map(|class| self.number(class));
                self.excused.insert(pair);
            }
        }
        let classes: Option<_> = locks.iter().map(|classes| classes.first().cloned()).collect();
        self.cycles.extend(classes.map(|classes| (classes, reason)));
    }

    pub fn retract(&mut self, thread: ThreadId) {
        if self.nestings.iter().any(|nesting| nesting.raw.id == thread) {
            let Self { nestings, numbers, excused, shown, cycles, has_dropped, .. } = std::mem::take(self);
            *self = Self { numbers, excused, shown, cycles, has_dropped, ..Self::default() };
            nestings.into_iter().filter(|nesting| nesting.raw.id != thread).for_each(|nesting| self.add(nesting));
        }
    }

    /// A note for each new set of classes that has a cycle with no gate.
    pub fn search(&mut self, noted: &mut Noted, ranking: Option<&Ranking>, resolver: &mut Resolver) -> Vec<Showing> {
        self.graph.settle();
        let cycles = self.graph.take_cycles().into_iter().filter(|cycle| cycle.latent.is_none());
        cycles.filter_map(|cycle| self.note(&cycle, noted, ranking, resolver)).collect()
    }

    fn note(
        &mut self,
        Cycle { steps, .. }: &Cycle,
        noted: &mut Noted,
        ranking: Option<&Ranking>,
        resolver: &mut Resolver,
    ) -> Option<Showing> {
        let ends = |step: &Step| [step.held.lock.place.address, step.wanted.lock.place.address];
        let witness = |step: &Step| {
            let nesting = &self.nestings[step.thread.0 as usize];
            let mut classed = nesting.held.iter().filter_map(|(hold, class)| Some((hold, class.as_deref()?)));
            Some((nesting, classed.find(|(_, class)| self.numbers.get(&class.name) == Some(&ends(step)[0]))?))
        };
        let witnesses: Vec<_> = steps.iter().map(witness).collect::<Option<_>>()?;
        // A cycle of addresses has been judged already: if it was not reported, a lock had ended in between.
        let mut links = witnesses.iter().zip(witnesses.iter().cycle().skip(1));
        let is_of_addresses = links.all(|((nesting, _), (_, (next, _)))| nesting.raw.wanted.address == next.address);
        let mut classes = Vec::from_iter(witnesses.iter().map(|(_, (_, class))| class.name.clone()));
        classes.sort_unstable();
        let is_reported = steps.iter().all(|step| self.excused.contains(&ends(step)))
            || ranking
                .is_some_and(|it| witnesses.iter().any(|(nesting, (_, held))| it.has_forbidden(held, &nesting.wanted)));
        if is_of_addresses || is_reported || !self.shown.insert(classes) {
            return None;
        }
        let event_index = witnesses.iter().map(|(nesting, _)| nesting.raw.event_index).max();
        let mut names = Vec::from_iter(witnesses.iter().map(|(_, (_, class))| class.common_name()));
        names.sort_unstable();
        let edges: Vec<ClassEdge> = witnesses.iter().map(|&(nesting, held)| nesting.edge(held, resolver)).collect();
        let places = Vec::from_iter(edges.iter().map(|edge| (fingerprint(&names), edge.sites())));
        let earlier = places.iter().find_map(|place| noted.get(place)).copied();
        let key = earlier.unwrap_or_else(|| fingerprint(("classes", &places)));
        noted.extend(places.into_iter().filter(|_| earlier.is_none()).map(|place| (place, key)));
        let finding = Finding { event_index, ..class_cycle(edges, Some(wording::class())) };
        Some(Showing { key, is_first: earlier.is_none(), finding })
    }

    fn hold(&mut self, hold: &Hold, class: Option<&Class>) -> lock_graph::Hold {
        let address = class.map_or(UNKNOWN, |class| self.number(&class.name));
        // The graph reports each site once, and one site may take locks of many classes.
        let site = self.numbers.hasher().hash_one((address, hold.site));
        lock_graph::Hold { place: Place { address, kind: 0 }, stamp: 0, shared: hold.shared, site }
    }

    fn number(&mut self, class: &str) -> u64 {
        let next = self.numbers.len() as u64;
        self.numbers.get(class).copied().unwrap_or_else(|| *self.numbers.entry(class.into()).or_insert(next))
    }
}
