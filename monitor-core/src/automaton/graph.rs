//! The one form that machines, patterns and formulas compile to: a deterministic automaton whose moves may fail.
//!
//! `startup` is a part of its start and `shutdown` of its endings, so it stays where it is on their letters.

use std::hash::Hash;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use crate::alphabet::{Letter, Letters};
use crate::body::Cause;
use crate::refusal::Budget;
use crate::{Refused, Verdict};

pub const HOLDS: usize = 0;
pub const FAILED: usize = 1;
pub const OUT_OF_MODEL: usize = 2;
const SINKS: usize = 3;
/// Minimising saves only memory and time, so it may be given up.
const MOST_MINIMISING_STEPS: usize = 20_000_000;

/// Where a move leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next<S> {
    Open(S),
    Holds,
    Failed,
    OutOfModel,
}

pub type Outcome<S> = (Next<S>, Option<Cause>);

pub const fn out_of_model<S>() -> Outcome<S> {
    (Next::OutOfModel, Some(Cause::OutOfModel))
}

/// An automaton whose states have yet to be counted.
pub trait Source {
    type State: Clone + Eq + Hash;

    fn start(&mut self, budget: &mut Budget) -> Result<Outcome<Self::State>, Refused>;
    fn step(
        &mut self,
        state: &Self::State,
        letter: Letter,
        budget: &mut Budget,
    ) -> Result<Outcome<Self::State>, Refused>;
    fn ending(&mut self, state: &Self::State, budget: &mut Budget) -> Result<Option<Cause>, Refused>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub target: usize,
    pub cause: Option<Cause>,
}

impl Move {
    /// Whether it is a violation of the body.
    pub fn fails(self) -> bool {
        self.cause.is_some_and(|cause| cause != Cause::OutOfModel)
    }

    /// What it comes to, if it is a move of a graph.
    pub fn outcome(self) -> Outcome<usize> {
        let next = match self.target {
            HOLDS => Next::Holds,
            FAILED => Next::Failed,
            OUT_OF_MODEL => Next::OutOfModel,
            node => Next::Open(node),
        };
        (next, self.cause)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    /// By letter.
    pub moves: Vec<Move>,
    /// Why ending here fails.
    pub ending: Option<Cause>,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub start: Move,
    /// The first are the three that nothing leaves.
    pub nodes: Vec<Node>,
}

impl Graph {
    pub fn new<S: Source>(mut source: S, letters: &Letters, budget: &mut Budget) -> Result<Self, Refused> {
        let mut states = IndexSet::<S::State, RandomState>::default();
        let number = |states: &mut IndexSet<_, _>, (next, cause)| {
            let target = match next {
                Next::Open(state) => SINKS + states.insert_full(state).0,
                Next::Holds => HOLDS,
                Next::Failed => FAILED,
                Next::OutOfModel => OUT_OF_MODEL,
            };
            Move { target, cause }
        };
        let start = number(&mut states, source.start(budget)?);
        let mut nodes = Self::always_true(letters).nodes;
        while let Some(state) = states.get_index(nodes.len() - SINKS).cloned() {
            budget.spend(16 + 2 * letters.len())?;
            let mut moves = vec![Move { target: nodes.len(), cause: None }; letters.len()];
            for letter in letters.all().filter(|&letter| !letters.is_lifecycle(letter)) {
                moves[letter.0] = number(&mut states, source.step(&state, letter, budget)?);
            }
            nodes.push(Node { moves, ending: source.ending(&state, budget)? });
        }
        Ok(Self { start, nodes }.minimal())
    }

    pub fn always_true(letters: &Letters) -> Self {
        let sink = |target| Node { moves: vec![Move { target, cause: None }; letters.len()], ending: None };
        Self { start: Move { target: HOLDS, cause: None }, nodes: (0..SINKS).map(sink).collect() }
    }

    /// Moore's algorithm. A slice that is back in a state like the first can then be freed.
    fn minimal(self) -> Self {
        fn classify<K: Eq + Hash>(keys: impl Iterator<Item = K>) -> (Vec<usize>, usize) {
            let mut classes = HashMap::default();
            let mut class_of = |key| {
                let count = classes.len();
                *classes.entry(key).or_insert(count)
            };
            (keys.map(&mut class_of).collect(), classes.len())
        }
        let causes = |node: &Node| Vec::from_iter(node.moves.iter().map(|own| own.cause));
        let (mut class, mut count) =
            classify(self.nodes.iter().enumerate().map(|(index, node)| (index.min(SINKS), node.ending, causes(node))));
        for _ in 0..MOST_MINIMISING_STEPS / (self.nodes.len() * (8 + self.nodes[0].moves.len())) {
            let targets = |node: &Node| Vec::from_iter(node.moves.iter().map(|own| class[own.target]));
            let (finer, more) = classify(class.iter().zip(self.nodes.iter().map(targets)));
            if more == count {
                return self.merged(&class);
            }
            (class, count) = (finer, more);
        }
        self
    }

    /// Classes are numbered in the order of their first nodes.
    fn merged(self, class: &[usize]) -> Self {
        let renumber = |own: Move| Move { target: class[own.target], ..own };
        let mut nodes = Vec::new();
        for (node, &own) in self.nodes.into_iter().zip(class) {
            if own == nodes.len() {
                nodes.push(Node { moves: node.moves.into_iter().map(renumber).collect(), ..node });
            }
        }
        Self { start: renumber(self.start), nodes }
    }

    /// Whether both fail, and are sure to hold, at the same points of every word of these letters.
    pub fn settles_like(&self, other: &Self, letters: &[Letter]) -> bool {
        let alike = |own: Option<Cause>, its: Option<Cause>| {
            own.map(|cause| cause == Cause::OutOfModel) == its.map(|cause| cause == Cause::OutOfModel)
        };
        let (mut seen, mut pending) = (HashSet::default(), vec![(self.start, other.start)]);
        while let Some((own_move, its_move)) = pending.pop() {
            let (own, its) = (&self.nodes[own_move.target], &other.nodes[its_move.target]);
            let hold_alike = (own_move.target == HOLDS) == (its_move.target == HOLDS);
            if !hold_alike || !alike(own_move.cause, its_move.cause) || !alike(own.ending, its.ending) {
                return false;
            }
            if seen.insert((own_move.target, its_move.target)) {
                pending.extend(letters.iter().map(|letter| (own.moves[letter.0], its.moves[letter.0])));
            }
        }
        true
    }

    /// The letters on which a node does anything.
    pub fn reactions(&self, node: usize) -> impl Iterator<Item = Letter> {
        let moves = (0..).map(Letter).zip(&self.nodes[node].moves);
        moves.filter(move |(_, own)| own.target != node || own.cause.is_some()).map(|(letter, _)| letter)
    }

    pub fn verdict(&self, node: usize) -> Verdict {
        match node {
            HOLDS => Verdict::True,
            FAILED => Verdict::False,
            OUT_OF_MODEL => Verdict::OutOfModel,
            _ if self.nodes[node].ending.is_none_or(|cause| cause == Cause::OutOfModel) => Verdict::PresumablyTrue,
            _ => Verdict::PresumablyFalse,
        }
    }

    /// Whether a slice that is in this node satisfies the graph's formula if it ends now.
    pub fn accepts(&self, node: usize) -> bool {
        node != FAILED && self.nodes[node].ending.is_none()
    }
}
