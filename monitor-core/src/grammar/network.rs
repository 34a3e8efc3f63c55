//! The right sides of rules as automata over events and calls of rules: with jumps and choices, and then without.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use language::property::PatternId;

use super::locals::Variables;
use crate::Refused;
use crate::alphabet::Letter;
use crate::refusal::Budget;

/// The one accepting node of a [`Network`].
pub const END: usize = 0;
/// Minimising saves only memory and time, so it may be given up.
const MOST_MINIMISING_STEPS: usize = 2_000_000;

/// What a move takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Letter(Letter),
    /// An event that matches a pattern with local variables.
    Binding(PatternId),
    /// A match of a rule, which is never empty. It is an index into the calls.
    Call(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    pub input: Input,
    /// The variables that lose their values first, since an `exists` begins.
    pub fresh: Variables,
}

#[derive(Clone, Default)]
struct Node {
    moves: Vec<(Symbol, usize)>,
    /// These take nothing, but may make variables fresh.
    jumps: Vec<(Variables, usize)>,
}

pub struct Network(Vec<Node>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub accepts: bool,
    /// Sorted, with each symbol once.
    pub moves: Vec<(Symbol, usize)>,
}

/// A deterministic automaton. Its first start is its first state.
#[derive(Clone, Debug)]
pub struct Chart {
    pub states: Vec<State>,
    pub starts: Vec<usize>,
}

impl State {
    /// Whether all that is left is to return.
    pub fn is_last(&self) -> bool {
        self.accepts && self.moves.is_empty()
    }
}

impl Default for Network {
    fn default() -> Self {
        Self(vec![Node::default()])
    }
}

impl Network {
    /// Adds so many nodes, and returns the first.
    pub fn nodes(&mut self, count: usize) -> usize {
        self.0.resize(self.0.len() + count, Node::default());
        self.0.len() - count
    }

    pub fn add(&mut self, from: usize, symbol: Symbol, to: usize) {
        self.0[from].moves.push((symbol, to));
    }

    pub fn take(&mut self, from: usize, input: Input, to: usize) {
        self.add(from, Symbol { input, fresh: 0 }, to);
    }

    pub fn jump(&mut self, from: usize, fresh: Variables, to: usize) {
        self.0[from].jumps.push((fresh, to));
    }

    /// Fills the nodes from `first` on with a chart that leads to `end`. A move for which `shortcut` gives a node becomes
    /// a jump to that node.
    pub fn embed(
        &mut self,
        chart: &Chart,
        first: usize,
        end: usize,
        mut shortcut: impl FnMut(&mut Self, usize, Symbol, usize) -> Option<usize>,
    ) {
        for (index, state) in chart.states.iter().enumerate() {
            if state.accepts {
                self.jump(first + index, 0, end);
            }
            for &(symbol, target) in &state.moves {
                match shortcut(self, index, symbol, target) {
                    Some(node) => self.jump(first + index, symbol.fresh, node),
                    None => self.add(first + index, symbol, first + target),
                }
            }
        }
    }

    /// The subset construction. Each start is a node, and whether its empty match counts.
    pub fn chart(&self, starts: &[(usize, bool)], budget: &mut Budget) -> Result<Chart, Refused> {
        let (mut sets, mut states) = (IndexSet::<_, RandomState>::default(), Vec::new());
        let starts =
            starts.iter().map(|&(node, may_end)| sets.insert_full((BTreeSet::from([node]), may_end)).0).collect();
        while let Some((nodes, may_end)) = sets.get_index(states.len()) {
            let mut pending = Vec::from_iter(nodes.iter().map(|&node| (0, node)));
            let (mut seen, mut accepts, mut moves) = (HashSet::default(), false, BTreeMap::<_, BTreeSet<_>>::new());
            while let Some((fresh, node)) = pending.pop() {
                if seen.insert((fresh, node)) {
                    let Node { moves: own, jumps } = &self.0[node];
                    budget.spend(1 + own.len() + jumps.len())?;
                    accepts |= node == END && *may_end;
                    pending.extend(jumps.iter().map(|&(more, target)| (fresh | more, target)));
                    for &(symbol, target) in own {
                        moves.entry(Symbol { fresh: fresh | symbol.fresh, ..symbol }).or_default().insert(target);
                    }
                }
            }
            let moves = moves.into_iter().map(|(symbol, targets)| (symbol, sets.insert_full((targets, true)).0));
            states.push(State { accepts, moves: moves.collect() });
        }
        Ok(Chart { states, starts }.minimal())
    }
}

impl Chart {
    /// Moore's algorithm. A slice that is back in a state like the first can then be freed.
    fn minimal(self) -> Self {
        let (mut class, mut count) = (vec![0; self.states.len()], 0);
        for _ in 0..MOST_MINIMISING_STEPS / self.states.iter().map(|state| 4 + state.moves.len()).sum::<usize>() {
            let mut classes = IndexSet::<_, RandomState>::default();
            let coarse = |state: &State| State {
                moves: state.moves.iter().map(|&(symbol, target)| (symbol, class[target])).collect(),
                ..*state
            };
            class = self.states.iter().map(|state| classes.insert_full(coarse(state)).0).collect();
            // Classes are numbered in the order of their first states, so the same ones keep their numbers.
            if std::mem::replace(&mut count, classes.len()) == classes.len() {
                let starts = self.starts.iter().map(|&start| class[start]).collect();
                return Self { states: classes.into_iter().collect(), starts };
            }
        }
        self
    }

    /// Whether every sequence of symbols that one state accepts is accepted by each of some others.
    pub fn is_within(
        &self,
        state: usize,
        others: impl Iterator<Item = usize>,
        budget: &mut Budget,
    ) -> Result<bool, Refused> {
        let (mut seen, mut pending) = (HashSet::default(), Vec::from_iter(others.map(|other| (state, other))));
        while let Some(pair) = pending.pop() {
            let (own, other) = (&self.states[pair.0], &self.states[pair.1]);
            budget.spend(1 + own.moves.len())?;
            if pair.0 == pair.1 || !seen.insert(pair) {
                continue;
            } else if own.accepts && !other.accepts {
                return Ok(false);
            }
            for &(symbol, target) in &own.moves {
                let Ok(same) = other.moves.binary_search_by_key(&symbol, |&(its, _)| its) else { return Ok(false) };
                pending.push((target, other.moves[same].1));
            }
        }
        Ok(true)
    }

    /// For each state, the least set of bits that has all that `of_move` makes of a move and the sets so far.
    pub fn gather(
        &self,
        budget: &mut Budget,
        of_move: impl Fn(Symbol, usize, &[u64]) -> u64,
    ) -> Result<Vec<u64>, Refused> {
        let (mut sets, mut has_grown) = (vec![0; self.states.len()], true);
        while std::mem::take(&mut has_grown) {
            for (index, state) in self.states.iter().enumerate().rev() {
                budget.spend(1 + state.moves.len() / 4)?;
                let set = state.moves.iter().fold(0, |set, &(symbol, target)| set | of_move(symbol, target, &sets));
                has_grown |= std::mem::replace(&mut sets[index], set) != set;
            }
        }
        Ok(sets)
    }
}
