//! Finds the events that begin and end the objects of each kind, from what follows what on a sample of its values.

use std::collections::BTreeMap;

use foldhash::HashMap;
use language::spec::Spec;
use petgraph::unionfind::UnionFind;

use super::kind::{Kind, Kinds, Mention, Role};
use super::processes::Processes;
use super::succession::{Counts, Reading, Succession, Trail};
use crate::BlindSpot;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::listener::{Listener, Process};

/// How many values of a kind are followed in one process.
const QUOTA: usize = 1 << 14;

pub struct Roles {
    kinds: Kinds,
    /// By kind.
    successions: Vec<Succession>,
    /// By kind, the most values that a process had.
    variety: Vec<usize>,
    /// By kind, the last symbols of each value.
    processes: Processes<Vec<HashMap<Atom, Trail>>>,
}

impl Roles {
    pub fn new(spec: &Spec, kinds: Vec<Kind>) -> Self {
        let (successions, variety) = (vec![Succession::default(); kinds.len()], vec![0; kinds.len()]);
        Self { kinds: Kinds::new(spec, kinds), successions, variety, processes: Processes::default() }
    }

    pub fn begin_trace(&mut self) {
        self.processes = Processes::default();
    }

    /// The kinds, with roles. Those that only took turns at the same addresses are told apart.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for ((kind, succession), &variety) in self.kinds.all.iter().zip(&self.successions).zip(&self.variety) {
            let (mut kind, Reading { roles, counts }) = (kind.clone(), succession.reading(kind.symbols.len()));
            kind.symbols.iter_mut().zip(roles).for_each(|(symbol, role)| symbol.role = role);
            // A status is the same few numbers over and over, and nothing ends it.
            let is_of_objects = |part: &Kind| {
                part.symbols.len() > 1 && (!part.is_small || variety > 1 && part.with_role(Role::Ends).next().is_some())
            };
            kinds.extend(parts(kind, &counts).filter(is_of_objects));
        }
        kinds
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
    // What the sample never had, or was passed over, stays with the first that it did.
    let sampled = counts.iter().position(|own| own.events > 0).unwrap_or(0);
    (0..counts.len()).filter(|&symbol| counts[symbol].events == 0).for_each(|symbol| _ = sets.union(sampled, symbol));
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    kind.symbols.into_iter().zip(sets.into_labeling()).for_each(|(it, set)| parts.entry(set).or_default().push(it));
    parts.into_values().map(move |symbols| Kind { symbols, is_small: kind.is_small })
}

impl Listener for Roles {
    fn event(&mut self, process: Process, moment: &Moment<'_>, atoms: &Atoms) {
        let Some((values, is_whole)) = self.processes.get(process) else { return };
        values.resize_with(self.successions.len(), HashMap::default);
        for Mention { kind, symbol, value } in self.kinds.mentions(moment, atoms) {
            let (values, succession) = (&mut values[kind], &mut self.successions[kind]);
            if let Some(trail) = values.get_mut(&value) {
                succession.step(trail, symbol);
            } else if values.len() < QUOTA {
                values.insert(value, succession.begin(symbol, is_whole));
                self.variety[kind] = self.variety[kind].max(values.len());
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
