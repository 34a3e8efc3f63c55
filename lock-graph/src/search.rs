//! Looks for cycles of any length inside one component.
//!
//! Choosing witnesses that can all wait at once is NP-hard, so the search has a budget. It starts only from sites that
//! no reported cycle has, and goes only where a breadth-first pass has shown a way back.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::Cycle;
use crate::edges::{Edges, FROM, Node, TO};
use crate::findings::{Blame, Findings, step};
use crate::slab::Id;
use crate::witness::{HeldLock, Link, Witnesses};

const BASE_BUDGET: usize = 2_000_000;
const BUDGET_PER_WITNESS: usize = 8;
/// Comparing this many witnesses of a path counts as one step.
const COMPARISONS_PER_STEP: usize = 32;
/// A list of every cycle ends at this many.
const MOST_LISTED: usize = 10_000;
const UNREACHED: u32 = u32::MAX;

/// What a search took.
pub struct Effort {
    pub steps: usize,
    /// Whether a real cycle with a new site may be left.
    pub is_unfinished: bool,
}

/// Reports a cycle for each site of the component that is on one and has not been in such a report.
pub fn judge(members: &[Id<Node>], graph: &mut Edges, witnesses: &Witnesses, findings: &mut Findings) -> Effort {
    // While this runs, `visit` numbers the members from 1.
    members.iter().zip(1..).for_each(|(&member, number)| graph.nodes[member].visit = number);
    let (mut steps, mut has_new_site) = (0, false);
    for &member in members {
        let mut next = graph.nodes[member].first(FROM);
        while let Some(edge) = next.map(|edge| &mut graph.edges[edge]) {
            next = edge.next[FROM];
            edge.is_cyclic = graph.nodes[edge.ends[TO]].visit != 0;
            let is_new = |witness| findings.blame(witnesses.context(witness).site) < Blame::Real;
            has_new_site = has_new_site || (edge.is_cyclic && witnesses.list(edge.witness).any(is_new));
            steps += 1;
        }
    }
    let mut effort = Effort { steps, is_unfinished: false };
    if has_new_site && members.len() > 2 {
        let mut search = Search::new(members, graph, witnesses);
        effort.is_unfinished = !search.report_real(findings);
        effort.steps += search.steps;
        search.report_latent(findings);
        effort.steps += search.steps + 4 * search.links.len();
    }
    members.iter().for_each(|&member| graph.nodes[member].visit = 0);
    effort
}

/// Adds a real cycle for each set of the component's locks that makes one, and says whether it got to the end.
pub fn list(members: &[Id<Node>], graph: &mut Edges, witnesses: &Witnesses, cycles: &mut Vec<Cycle>) -> bool {
    members.iter().zip(1..).for_each(|(&member, number)| graph.nodes[member].visit = number);
    let (mut search, mut lock_sets) = (Search::new(members, graph, witnesses), HashSet::default());
    let longest = search.most_waiting();
    let is_whole = (0..search.links.len()).all(|start| {
        let is_full = search.cycle_through(start, longest, Link::can_wait_with, |links| {
            if lock_sets.insert(BTreeSet::from_iter(links.iter().map(|link| link.ends[FROM].index()))) {
                let steps = links.iter().map(|link| step(link, witnesses, &graph.nodes)).collect();
                cycles.push(Cycle { steps, latent: None });
            }
            cycles.len() >= MOST_LISTED
        });
        search.is_cleared[start] = true;
        is_full.is_none() && search.steps <= search.budget
    });
    members.iter().for_each(|&member| graph.nodes[member].visit = 0);
    is_whole
}

struct Search<'a> {
    graph: &'a Edges,
    witnesses: &'a Witnesses,
    links: Vec<Link<'a>>,
    /// For each member, the links that leave it and those that reach it.
    adjacent: Vec<[Vec<u32>; 2]>,
    /// The links that are known to be in no real cycle.
    is_cleared: Vec<bool>,
    /// For each link, how many links its thread has. Taking rare threads first leaves most for the rest of a cycle.
    commonness: Vec<u32>,
    /// For each member, wanted exclusively and wanted for reading: the fewest links from there to the start.
    distances: Vec<[u32; 2]>,
    reached: Vec<(usize, bool)>,
    is_on_path: Vec<bool>,
    steps: usize,
    budget: usize,
}

impl<'a> Search<'a> {
    fn new(members: &[Id<Node>], graph: &'a Edges, witnesses: &'a Witnesses) -> Self {
        let edges = members.iter().flat_map(|&member| graph.leaving(member)).map(|edge| &graph.edges[edge]);
        let mut links = Vec::new();
        for edge in edges.filter(|edge| edge.is_cyclic) {
            links.extend(
                witnesses.list(edge.witness).map(|witness| Link::new(edge.ends, witness, witnesses, &graph.nodes)),
            );
        }
        let mut search = Self {
            graph,
            witnesses,
            adjacent: vec![Default::default(); members.len()],
            is_cleared: vec![false; links.len()],
            distances: vec![[UNREACHED; 2]; members.len()],
            commonness: Vec::new(),
            reached: Vec::new(),
            is_on_path: vec![false; members.len()],
            steps: 0,
            budget: BASE_BUDGET + BUDGET_PER_WITNESS * links.len(),
            links: Vec::new(),
        };
        let mut has_writer = vec![false; members.len()];
        links.iter().for_each(|link| has_writer[search.member(link, FROM)] |= !link.holds_shared());
        links.retain(|link| !link.wants_shared || has_writer[search.member(link, TO)]);
        for (link, index) in links.iter().zip(0..) {
            for end in [FROM, TO] {
                let member = search.member(link, end);
                search.adjacent[member][end].push(index);
            }
        }
        let mut of_thread = HashMap::<_, u32>::default();
        links.iter().for_each(|link| *of_thread.entry(link.segment.thread).or_default() += 1);
        Self { commonness: links.iter().map(|link| of_thread[&link.segment.thread]).collect(), links, ..search }
    }

    fn member(&self, link: &Link, end: usize) -> usize {
        self.graph.nodes[link.ends[end]].visit as usize - 1
    }

    /// How many of the witnesses can be waiting at once, at most.
    fn most_waiting(&self) -> usize {
        let Some(first) = self.links.first() else { return 0 };
        let is_gate = |word: &u64| self.links.iter().all(|link| link.held().binary_search(word).is_ok());
        if first.held().iter().filter(|&&word| !HeldLock(word).is_shared()).any(is_gate) {
            return 1;
        }
        self.links.iter().map(|link| link.segment.thread).collect::<HashSet<_>>().len()
    }

    /// Says whether it got to the end.
    fn report_real(&mut self, findings: &mut Findings) -> bool {
        let longest = self.most_waiting();
        if longest <= 2 {
            return true;
        }
        // Sites take turns, so that a busy one cannot use up the budget of the rest.
        let mut turns = HashMap::<_, u32>::default();
        let mut starts = Vec::new();
        for (index, link) in self.links.iter().enumerate().filter(|(_, link)| findings.blame(link.site) < Blame::Real) {
            starts.push((*turns.entry(link.site).and_modify(|turn| *turn += 1).or_default(), index));
        }
        starts.sort_unstable();
        for (_, start) in starts {
            if findings.blame(self.links[start].site) == Blame::Real {
                continue;
            }
            match self.cycle_through(start, longest, Link::can_wait_with, |_| true) {
                Some(cycle) => findings.report(&cycle, self.witnesses, &self.graph.nodes),
                None if self.steps > self.budget => return false,
                None => self.is_cleared[start] = true,
            }
        }
        true
    }

    /// Tries one witness of each site.
    fn report_latent(&mut self, findings: &mut Findings) {
        self.is_cleared.fill(false);
        self.steps = 0;
        let mut tried = HashSet::default();
        for start in 0..self.links.len() {
            let site = self.links[start].site;
            if findings.blame(site) == Blame::Nothing
                && self.steps <= self.budget
                && tried.insert(site)
                && let Some(cycle) = self.cycle_through(start, self.adjacent.len(), |_, _| true, |_| true)
            {
                findings.report(&cycle, self.witnesses, &self.graph.nodes);
            }
        }
    }

    /// Fills in `distances`, as far as a cycle of `longest` links could go.
    fn measure(&mut self, start: &Link<'a>, longest: usize, fits: impl Fn(&Link<'a>, &Link<'a>) -> bool) {
        self.reached.drain(..).for_each(|(member, _)| self.distances[member] = [UNREACHED; 2]);
        self.reach(start, 0);
        let mut done = 0;
        while let Some(&(member, wanted_shared)) = self.reached.get(done) {
            done += 1;
            let distance = self.distances[member][usize::from(wanted_shared)] + 1;
            if distance as usize >= longest {
                break;
            }
            for position in 0..self.adjacent[member][TO].len() {
                let index = self.adjacent[member][TO][position] as usize;
                let link = self.links[index];
                self.steps += 1;
                if link.wants_shared == wanted_shared && !self.is_cleared[index] && fits(start, &link) {
                    self.reach(&link, distance);
                }
            }
        }
    }

    /// Notes the distance of those who would have to wait for this link.
    fn reach(&mut self, link: &Link, distance: u32) {
        let member = self.member(link, FROM);
        for wanted_shared in [false, true] {
            let known = &mut self.distances[member][usize::from(wanted_shared)];
            if *known == UNREACHED && !(wanted_shared && link.holds_shared()) {
                *known = distance;
                self.reached.push((member, wanted_shared));
            }
        }
    }

    fn distance(&self, link: &Link) -> usize {
        self.distances[self.member(link, TO)][usize::from(link.wants_shared)] as usize
    }

    /// A cycle of at most `longest` links of which every two fit and that `is_wanted`, trying the shortest ways first.
    fn cycle_through(
        &mut self,
        start: usize,
        longest: usize,
        fits: impl Fn(&Link<'a>, &Link<'a>) -> bool,
        mut is_wanted: impl FnMut(&[Link<'a>]) -> bool,
    ) -> Option<Vec<Link<'a>>> {
        self.measure(&{ self.links[start] }, longest, &fits);
        let mut path: Vec<Link> = Vec::new();
        // Links to try, each with the length of the path that it would extend.
        let mut choices = vec![(0, start)];
        let mut is_closed = false;
        while let Some((length, index)) = choices.pop().filter(|_| self.steps <= self.budget) {
            self.shorten(&mut path, length);
            let link = self.links[index];
            self.steps += 1 + length / COMPARISONS_PER_STEP;
            if length + 1 + self.distance(&link) > longest || !path.iter().all(|other| fits(other, &link)) {
                continue;
            }
            let (from, to) = (self.member(&link, FROM), self.member(&link, TO));
            self.is_on_path[from] = true;
            path.push(link);
            if self.is_on_path[to] {
                is_closed = self.distance(&link) == 0 && is_wanted(&path);
                if is_closed {
                    break;
                }
                continue;
            }
            let first_new = choices.len();
            let onward = self.adjacent[to][FROM].iter().map(|&next| next as usize);
            let is_open = |&next: &usize| !self.is_cleared[next] && link.is_blocked_by(&self.links[next]);
            choices.extend(onward.filter(is_open).map(|next| (length + 1, next)));
            let cost = |next: usize| (self.distance(&self.links[next]), self.commonness[next]);
            choices[first_new..].sort_unstable_by_key(|&(_, next)| std::cmp::Reverse(cost(next)));
            self.steps += self.adjacent[to][FROM].len();
        }
        let cycle = is_closed.then(|| path.clone());
        self.shorten(&mut path, 0);
        cycle
    }

    fn shorten(&mut self, path: &mut Vec<Link>, length: usize) {
        for link in path.drain(length..) {
            let member = self.member(&link, FROM);
            self.is_on_path[member] = false;
        }
    }
}
