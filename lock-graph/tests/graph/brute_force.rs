//! Compares the graph with a search of every choice of witnesses, on seeded random histories.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rvtrace_lock_graph::{Cycle, Dependency, Graph, Hold, Latency, ThreadId};

use crate::{exclusive, new_graph, place, shared};

/// A dependency. Each of its holds has a site of its own, so the two sites of an edge name it.
struct Request {
    thread: u32,
    held: Vec<Hold>,
    wanted: Hold,
    /// The indices of the requests that happen before it.
    after: BTreeSet<usize>,
}

/// A request and one of its holds, by index.
type Edge = (usize, usize);

#[derive(Default)]
struct History {
    requests: Vec<Request>,
    /// The stamps of the locks that are alive, by address.
    stamps: [u32; 7],
    /// Each edge that has been on a real cycle.
    real: BTreeSet<Edge>,
    has_blocked: bool,
    /// Whether most requests also hold many locks that are in no cycle.
    is_padded: bool,
}

impl History {
    fn is_gated(&self, one: usize, other: usize) -> bool {
        let excludes = |a: &Hold, b: &Hold| (a.place, a.stamp) == (b.place, b.stamp) && !(a.shared && b.shared);
        self.requests[one].held.iter().any(|a| self.requests[other].held.iter().any(|b| excludes(a, b)))
    }

    fn reason(&self, cycle: &[Edge]) -> Option<&'static str> {
        let any_pair = |test: &dyn Fn(usize, usize) -> bool| {
            (0..cycle.len()).any(|i| (0..cycle.len()).any(|j| i != j && test(cycle[i].0, cycle[j].0)))
        };
        let reasons = [
            ("gate", any_pair(&|one, other| self.is_gated(one, other))),
            ("same_thread", any_pair(&|one, other| self.requests[one].thread == self.requests[other].thread)),
            ("ordered", any_pair(&|one, other| self.requests[one].after.contains(&other))),
        ];
        reasons.into_iter().find_map(|(reason, holds)| holds.then_some(reason))
    }

    fn held(&self, (request, hold): Edge) -> Hold {
        self.requests[request].held[hold]
    }

    fn waits_for(&self, (request, _): Edge, next: Edge) -> bool {
        let (wanted, held) = (self.requests[request].wanted, self.held(next));
        (wanted.place, wanted.stamp) == (held.place, held.stamp) && !(wanted.shared && held.shared)
    }

    fn extend(&mut self, path: &mut Vec<Edge>) {
        let last = *path.last().unwrap();
        if self.waits_for(last, path[0]) {
            self.has_blocked = true;
            if self.reason(path).is_none() {
                self.real.extend(&*path);
            }
        }
        for request in 0..self.requests.len() {
            for next in (0..self.requests[request].held.len()).map(|hold| (request, hold)) {
                let held = self.held(next);
                let is_alive = self.stamps[held.place.address as usize] == held.stamp;
                if is_alive
                    && self.waits_for(last, next)
                    && path.iter().all(|&edge| self.held(edge).place != held.place)
                {
                    path.push(next);
                    self.extend(path);
                    path.pop();
                }
            }
        }
    }

    fn request(&mut self, graph: &mut Graph, random: &mut Rng, thread: u32, after: &BTreeSet<usize>, readers: bool) {
        let index = self.requests.len();
        let mut addresses: Vec<usize> = (0..self.stamps.len()).collect();
        random.shuffle(&mut addresses);
        addresses.truncate([2, 2, 2, 3, 4][random.usize(..5)]);
        let hold = |(position, address): (usize, usize)| Hold {
            stamp: self.stamps[address],
            shared: readers && random.bool(),
            site: (index * 10 + position) as u64,
            ..exclusive(address as u64)
        };
        let mut held: Vec<Hold> = addresses.into_iter().enumerate().map(hold).collect();
        let (wanted, count) = (held.pop().unwrap(), held.len());
        let padding = if self.is_padded && random.u8(..4) > 0 { 100..612 } else { 0..0 };
        let mut padded = held.clone();
        let position = random.usize(..=count);
        padded.splice(position..position, padding.map(shared));
        graph.add(Dependency { thread: ThreadId(thread), wanted, held: &padded, stack: &[] });
        self.requests.push(Request { thread, held, wanted, after: after.clone() });
        (0..count).for_each(|hold| self.extend(&mut vec![(index, hold)]));
    }

    fn run(graph: &mut Graph, random: &mut Rng, readers: bool, is_padded: bool) -> Self {
        let mut history = Self { is_padded, ..Self::default() };
        let mut running = BTreeMap::from([(0, BTreeSet::new())]);
        let mut ended = Vec::new();
        for step in 1..random.u32(8..45) {
            let thread = *random.choice(running.keys()).unwrap();
            match if step < 4 { 0 } else { random.u8(..20) } {
                0..3 => {
                    graph.order().spawned(ThreadId(thread), ThreadId(step));
                    running.insert(step, running[&thread].clone());
                }
                3..5 if running.len() > 1 => {
                    graph.order().ended(ThreadId(thread), thread.into());
                    ended.push(running.remove_entry(&thread).unwrap());
                }
                5..7 if !ended.is_empty() => {
                    let (other, past) = ended.swap_remove(random.usize(..ended.len()));
                    graph.order().joined(ThreadId(thread), other.into());
                    running.get_mut(&thread).unwrap().extend(past);
                }
                7 => {
                    let party: Vec<u32> = running.keys().copied().filter(|_| random.bool()).collect();
                    let past: BTreeSet<usize> = party.iter().flat_map(|member| running[member].clone()).collect();
                    party.iter().for_each(|&member| graph.order().arrived(ThreadId(member), 1));
                    party.iter().for_each(|&member| graph.order().departed(ThreadId(member), 1));
                    running.extend(party.into_iter().map(|member| (member, past.clone())));
                }
                8 => {
                    // Otherwise the lock would linger until the next search, and could be on later cycles.
                    graph.settle();
                    let address = random.usize(..history.stamps.len());
                    graph.lock_destroyed(place(address as u64));
                    history.stamps[address] += 1;
                }
                9 => graph.settle(),
                _ => {
                    history.request(graph, random, thread, &running[&thread], readers);
                    running.get_mut(&thread).unwrap().insert(history.requests.len() - 1);
                }
            }
        }
        graph.settle();
        history
    }
}

fn edges(cycle: &Cycle) -> Vec<Edge> {
    cycle.steps.iter().map(|step| (step.held.site as usize / 10, step.held.site as usize % 10)).collect()
}

#[test]
fn the_graph_agrees_with_brute_force() {
    let mut seen = BTreeSet::new();
    for seed in 0..4000 {
        let (mut graph, readers) = (new_graph(), seed % 2 == 0);
        let history = History::run(&mut graph, &mut Rng::with_seed(seed), readers, seed % 23 == 0);
        let cycles = graph.take_cycles();
        for cycle in &cycles {
            let edges = edges(cycle);
            let closes =
                (0..edges.len()).all(|index| history.waits_for(edges[index], edges[(index + 1) % edges.len()]));
            let reason = cycle.latent.map(|latent| match latent {
                Latency::Gate(_) => "gate",
                Latency::SameThread => "same_thread",
                Latency::Ordered => "ordered",
            });
            assert!(closes, "seed {seed}");
            assert_eq!(reason, history.reason(&edges), "seed {seed}");
            seen.insert((edges.len().min(4), reason));
        }
        let real: BTreeSet<Edge> = cycles.iter().filter(|cycle| cycle.latent.is_none()).flat_map(edges).collect();
        // Of a pile, only the shortest cycles are tried.
        let is_enough = history.is_padded && !real.is_empty() && real.is_subset(&history.real);
        assert!(is_enough || real == history.real, "seed {seed}");
        assert!(readers || history.has_blocked != cycles.is_empty(), "seed {seed}");
    }
    assert_eq!(seen.len(), 3 * 4, "every verdict should occur at every length: {seen:?}");
}
