//! Finds the events that begin and end the objects of each kind, from what follows what on a sample of its values.

use std::collections::BTreeMap;

use foldhash::HashMap;
use language::spec::Spec;
use petgraph::unionfind::UnionFind;

use super::kind::{Kind, Kinds, Mention, Role};
use super::processes::Processes;
use crate::BlindSpot;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::listener::{Listener, Process};

/// How many values of a kind are followed in one process.
const QUOTA: usize = 1 << 14;

#[derive(Clone, Default)]
struct Counts {
    events: u64,
    /// How often it was the first that a process did with a value.
    firsts: u64,
    /// By symbol, how often that came next.
    next: Vec<u64>,
}

pub struct Roles {
    kinds: Kinds,
    /// By kind and symbol.
    counts: Vec<Vec<Counts>>,
    /// By kind, the most values that a process had.
    variety: Vec<usize>,
    /// By kind, the last symbol of each value.
    processes: Processes<Vec<HashMap<Atom, usize>>>,
}

impl Roles {
    pub fn new(spec: &Spec, kinds: Vec<Kind>) -> Self {
        let (counts, variety) = (vec![Vec::new(); kinds.len()], vec![0; kinds.len()]);
        Self { kinds: Kinds::new(spec, kinds), counts, variety, processes: Processes::default() }
    }

    pub fn begin_trace(&mut self) {
        self.processes = Processes::default();
    }

    /// The kinds, with roles. Those that only took turns at the same addresses are told apart.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for ((kind, counts), &variety) in self.kinds.all.iter().zip(&self.counts).zip(&self.variety) {
            let (mut kind, mut counts) = (kind.clone(), counts.clone());
            counts.resize(kind.symbols.len(), Counts::default());
            counts.iter_mut().for_each(|own| own.next.resize(kind.symbols.len(), 0));
            kind.symbols.iter_mut().zip(roles(&counts)).for_each(|(symbol, role)| symbol.role = role);
            // A status is the same few numbers over and over, and nothing ends it.
            let is_of_objects = |part: &Kind| {
                part.symbols.len() > 1 && (!part.is_small || variety > 1 && part.with_role(Role::Ends).next().is_some())
            };
            kinds.extend(parts(kind, &counts).filter(is_of_objects));
        }
        kinds
    }
}

/// What ends an object is followed only by what begins one, which mostly comes first or after such an end.
fn roles(counts: &[Counts]) -> Vec<Role> {
    let all = || 0..counts.len();
    let mut begins = Vec::from_iter(counts.iter().map(|own| own.firsts > 0));
    loop {
        let ends = |symbol: usize| {
            let Counts { events, firsts, next } = &counts[symbol];
            let is_ever_last = next.iter().sum::<u64>() < *events;
            is_ever_last && 2 * firsts < *events && all().all(|to| next[to] == 0 || begins[to] && to != symbol)
        };
        let ends = Vec::from_iter(all().map(ends));
        let fresh =
            |to: usize| counts[to].firsts + all().filter(|&it| ends[it]).map(|it| counts[it].next[to]).sum::<u64>();
        let fewer = Vec::from_iter(all().map(|to| begins[to] && 2 * fresh(to) > counts[to].events));
        if fewer == begins {
            let role = |symbol: usize| match (begins[symbol], ends[symbol]) {
                (true, _) => Role::Begins,
                (_, true) => Role::Ends,
                _ => Role::Uses,
            };
            return all().map(role).collect();
        }
        begins = fewer;
    }
}

/// Two symbols are of one kind if one follows the other within a life, or if they have a parameter in common.
fn parts(kind: Kind, counts: &[Counts]) -> impl Iterator<Item = Kind> {
    let mut sets = UnionFind::new(kind.symbols.len());
    for (from, earlier) in kind.symbols.iter().enumerate() {
        for (to, later) in kind.symbols.iter().enumerate() {
            let follows = counts[from].next[to] > 0 && earlier.role != Role::Ends && later.role != Role::Begins;
            if follows || earlier.event == later.event && earlier.positions & later.positions != 0 {
                sets.union(from, to);
            }
        }
    }
    // What the sample never had stays with the first that it did.
    let sampled = counts.iter().position(|own| own.events > 0).unwrap_or(0);
    (0..counts.len()).filter(|&symbol| counts[symbol].events == 0).for_each(|symbol| _ = sets.union(sampled, symbol));
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    kind.symbols.into_iter().zip(sets.into_labeling()).for_each(|(it, set)| parts.entry(set).or_default().push(it));
    parts.into_values().map(move |symbols| Kind { symbols, is_small: kind.is_small })
}

impl Listener for Roles {
    fn event(&mut self, process: Process, moment: &Moment<'_>, atoms: &Atoms) {
        let Some((values, is_whole)) = self.processes.get(process) else { return };
        values.resize_with(self.counts.len(), HashMap::default);
        for Mention { kind, symbol, value } in self.kinds.mentions(moment, atoms) {
            let (values, counts) = (&mut values[kind], &mut self.counts[kind]);
            counts.resize_with(counts.len().max(symbol + 1), Counts::default);
            if let Some(last) = values.get_mut(&value) {
                let next = &mut counts[std::mem::replace(last, symbol)].next;
                next.resize(next.len().max(symbol + 1), 0);
                next[symbol] += 1;
                counts[symbol].events += 1;
            } else if values.len() < QUOTA {
                values.insert(value, symbol);
                self.variety[kind] = self.variety[kind].max(values.len());
                counts[symbol].firsts += u64::from(is_whole);
                counts[symbol].events += 1;
            }
        }
    }

    fn shutdown(&mut self, process: Process, _: &Atoms) {
        self.processes.remove(process);
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        self.processes.allow_for(spot);
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.processes.iter().flatten().flat_map(HashMap::keys).copied().for_each(hold);
    }
}
