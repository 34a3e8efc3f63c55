//! Judges a trace that has every lock operation, and so does the bookkeeping that probes do in a running program.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use lock_graph::{Cycle, Dependency, Graph, Hold, Losses, Place, Step, ThreadId};

use crate::memory::{self, Part};
use crate::trace::{Act, Operation};

/// A trace does not say when a lock ends, so its graph gets more room than that of a process.
const GRAPH_BYTES: usize = 1 << 30;
/// Under a limit the graph gets one part in so many. Its lines, its searches and the names of locks need the rest.
const GRAPH_PART: usize = 8;

pub struct TraceLocks {
    graph: Graph,
    /// By their numbers.
    threads: Vec<Thread>,
    /// The first line at which a thread waited for a lock at a location, while it held another.
    lines: HashMap<(ThreadId, u64, u64), u64>,
    /// Only if there is a hierarchy to check: each lock and location of a hold, with the first request of each under it.
    nestings: Option<IndexMap<(u32, u64, Act, u32), Operation>>,
    /// The cycles that have been taken from the graph, and how many locks it had evicted by then.
    cycles: Vec<Cycle>,
    evicted: u64,
    strays: Vec<Operation>,
    stray_locations: HashSet<u32>,
}

#[derive(Default)]
struct Thread {
    held: Vec<Hold>,
    /// How often it has taken each of those again.
    repeats: HashMap<u32, u64>,
    request: Option<Operation>,
}

/// A cycle, and the other sets of locks that make one at the same locations.
pub struct Inversion {
    pub cycle: Cycle,
    /// Where each step waits.
    pub lines: Vec<u64>,
    pub lock_sets: BTreeSet<Vec<u64>>,
}

pub struct TraceFindings {
    pub inversions: Vec<Inversion>,
    /// The first release at each location of a lock that the thread did not hold.
    pub strays: Vec<Operation>,
    /// Requests that were never granted, each for a lock that the next thread holds.
    pub deadlocks: Vec<Vec<Operation>>,
    /// For a hierarchy: a lock, the location that took it, and a request under it.
    pub nestings: Vec<(u32, u64, Operation)>,
    pub losses: Losses,
    pub has_all_lock_sets: bool,
}

impl TraceLocks {
    pub fn new(has_hierarchy: bool) -> Self {
        let ((threads, lines, strays, stray_locations), nestings) =
            (Default::default(), has_hierarchy.then(IndexMap::new));
        let graph = Graph::new(memory::share(GRAPH_PART, GRAPH_BYTES));
        Self { graph, threads, lines, nestings, cycles: Vec::new(), evicted: 0, strays, stray_locations }
    }

    pub fn judge(&mut self, operation: Operation) {
        let Operation { line, thread: number, act, location } = operation;
        if self.threads.len() <= number as usize {
            self.threads.resize_with(number as usize + 1, Thread::default);
        }
        let (id, thread) = (ThreadId(number), &mut self.threads[number as usize]);
        let request = thread.request.take();
        let position = |thread: &Thread, lock| thread.held.iter().rposition(|hold| hold.place == place(lock));
        match act {
            Act::Request(lock) if position(thread, lock).is_some() => {}
            Act::Acquire(lock) if position(thread, lock).is_some() => *thread.repeats.entry(lock).or_default() += 1,
            Act::Request(lock) | Act::Acquire(lock) => {
                let wanted = Hold { place: place(lock), stamp: 0, shared: false, site: location.into() };
                if !thread.held.is_empty() && request.is_none_or(|request| request.act != Act::Request(lock)) {
                    self.lines.entry((id, wanted.place.address, wanted.site)).or_insert(line);
                    self.graph.add(Dependency { thread: id, wanted, held: &thread.held, stack: &[] });
                    let request = Operation { act: Act::Request(lock), ..operation };
                    if let Some(nestings) = &mut self.nestings {
                        for hold in &thread.held {
                            nestings
                                .entry((hold.place.address as u32, hold.site, request.act, location))
                                .or_insert(request);
                        }
                    }
                }
                match act {
                    Act::Request(_) => thread.request = Some(operation),
                    _ => thread.held.push(wanted),
                }
            }
            Act::Release(lock) if let Some(left @ 1..) = thread.repeats.get_mut(&lock) => *left -= 1,
            Act::Release(lock) => match position(thread, lock) {
                Some(index) => _ = thread.held.remove(index),
                None => self.strays.extend(self.stray_locations.insert(location).then_some(operation)),
            },
            Act::Fork(child) => self.graph.order().spawned(id, ThreadId(child)),
            // Several threads may join one, so it is left at a barrier and does not end.
            Act::Join(child) => {
                let order = self.graph.order();
                order.arrived(ThreadId(child), child.into());
                order.arrived(id, child.into());
                order.departed(id, child.into());
            }
        }
        if self.graph.losses().evicted > self.evicted {
            self.follow_eviction();
        }
    }

    /// Drops the lines of evicted locks, but for those of cycles.
    #[cold]
    fn follow_eviction(&mut self) {
        self.evicted = self.graph.losses().evicted;
        self.cycles.extend(self.graph.take_cycles());
        let steps = self.cycles.iter().flat_map(|cycle| &cycle.steps);
        let wanted = HashSet::from_iter(steps.map(|step| step.wanted.lock.place.address));
        self.lines.retain(|(_, lock, _), _| self.graph.has(place(*lock as u32)) || wanted.contains(lock));
    }

    pub fn finish(mut self) -> TraceFindings {
        if self.evicted > 0 {
            memory::note(Part::Locks, self.graph.evicted_bytes(), || memory::CYCLE_IS_MISSED);
        }
        let (every_cycle, has_all_lock_sets) = self.graph.every_real_cycle();
        let mut cycles = std::mem::take(&mut self.cycles);
        cycles.extend(self.graph.take_cycles());
        cycles.sort_by_key(|cycle| cycle.latent.is_some());
        let mut inversions = Vec::<Inversion>::new();
        let (mut by_sites, mut by_site) = (HashMap::default(), HashMap::default());
        for cycle in cycles {
            let index = inversions.len();
            if *by_sites.entry(sites(&cycle)).or_insert(index) == index {
                cycle.steps.iter().for_each(|step| _ = by_site.entry(site(step)).or_insert(index));
                let line = |step: &Step| self.lines[&(step.thread, step.wanted.lock.place.address, step.wanted.site)];
                let (lines, lock_sets) = (cycle.steps.iter().map(line).collect(), [lock_set(&cycle)].into());
                inversions.push(Inversion { cycle, lines, lock_sets });
            }
        }
        for cycle in &every_cycle {
            let of_one_site = cycle.steps.iter().filter_map(|step| by_site.get(&site(step)));
            let mut alike = by_sites.get(&sites(cycle)).into_iter().chain(of_one_site).copied();
            if let Some(index) = alike.find(|&index| inversions[index].cycle.latent.is_none()) {
                inversions[index].lock_sets.insert(lock_set(cycle));
            }
        }
        let (deadlocks, losses) = (self.deadlocks(), self.graph.losses());
        let nestings = self.nestings.into_iter().flatten().map(|((lock, site, ..), it)| (lock, site, it)).collect();
        TraceFindings { inversions, nestings, strays: self.strays, deadlocks, losses, has_all_lock_sets }
    }

    fn deadlocks(&self) -> Vec<Vec<Operation>> {
        let waiting = || self.threads.iter().filter_map(|thread| Some((thread, thread.request?)));
        let mut of_holder = HashMap::default();
        for (thread, request) in waiting() {
            of_holder.extend(thread.held.iter().map(|hold| (Act::Request(hold.place.address as u32), request)));
        }
        let (mut visited, mut circles) = (HashSet::default(), Vec::new());
        for (_, first) in waiting() {
            let line = std::iter::successors(Some(first), |request| of_holder.get(&request.act).copied());
            let mut path: Vec<_> = line.take_while(|request| visited.insert(request.thread)).collect();
            let next = path.last().and_then(|last| of_holder.get(&last.act));
            circles.extend(path.iter().position(|request| Some(request) == next).map(|start| path.split_off(start)));
        }
        circles
    }
}

fn place(lock: u32) -> Place {
    Place { address: lock.into(), kind: 0 }
}

fn site(step: &Step) -> [u64; 2] {
    [step.held.site, step.wanted.site]
}

fn sites(cycle: &Cycle) -> BTreeSet<[u64; 2]> {
    cycle.steps.iter().map(site).collect()
}

fn lock_set(cycle: &Cycle) -> Vec<u64> {
    Vec::from_iter(BTreeSet::from_iter(cycle.steps.iter().map(|step| step.held.lock.place.address)))
}
