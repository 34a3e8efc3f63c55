//! Every move that a slice can make in a diagram, and whether the slice remembers it.

use foldhash::HashSet;
use indexmap::IndexSet;
use language::property::{Body, Machine, PatternId, Property};
use language::spec::Spec;

use super::{Diagram, written};
use crate::alphabet::{Alphabet, Letter, Letters};
use crate::atom::Atoms;
use crate::automaton::{self, Automaton, Control, Graph};
use crate::body::Cause;
use crate::refusal::Budget;
use crate::{Verdict, compile};

/// What [finds the path](Self::path) of a trail in a [`Diagram`].
pub struct Moves {
    pub(super) all: IndexSet<Move>,
    /// The name of each state, and whether a slice that ends there may fail.
    pub(super) states: Vec<(String, bool)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Move {
    pub from: usize,
    /// `None` if a machine fails without a transition.
    pub to: Option<usize>,
    pub edge: Option<usize>,
    pub pattern: String,
    pub fails: bool,
    pub silence: Option<Silence>,
}

/// When a move may be made with no mark. A machine is run as its minimal automaton, in which some states are one, and
/// `startup` and `shutdown` are no steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Silence {
    Always,
    AtStart,
    AtEnd,
}

impl Moves {
    /// For the diagram of the property at an index. `None` for a grammar, whose slices are stacks, and where slices
    /// with equal values run automata of their own.
    pub fn of(spec: &Spec, index: usize, diagram: &Diagram) -> Option<Self> {
        let property = &spec.properties[index];
        let alphabet = Alphabet::new(property, &mut Atoms::default());
        let (letters, kinds) = compile::letters(spec, property, &alphabet).ok()?;
        let (occurring, is_machine) = (kinds.any.clone(), matches!(property.body, Body::Machine(_)));
        let is_minimal = compile::is_finite(property) && (!is_machine || property.reactions.on_match.is_empty());
        if is_minimal
            && Automaton::new(property, &alphabet, &letters, kinds, &mut Budget::default()).ok()?.kinds().is_some()
        {
            return None;
        }
        let graph = is_minimal.then(|| automaton::graph(property, &letters, &occurring, &mut Budget::default()));
        let finder = Finder { spec, property, diagram, letters: &letters, occurring: &occurring };
        let mut all = match (&property.body, graph.transpose().ok()?) {
            (Body::Machine(machine), graph) => finder.of_machine(machine, graph.as_ref())?,
            (_, graph) => finder.of_graph(&graph?),
        };
        // An event that only an aggregate takes changes a slice too.
        for pattern in (0..property.alphabet.len()).filter(|_| !property.lets.is_empty()) {
            let pattern = written(spec, property, PatternId(pattern));
            let stay =
                |from| Move { from, to: Some(from), edge: None, pattern: pattern.clone(), fails: false, silence: None };
            all.extend((0..diagram.states.len()).map(stay));
        }
        let can_fail = |verdict| is_machine || matches!(verdict, Verdict::PresumablyFalse | Verdict::False);
        Some(Self {
            all,
            states: diagram.states.iter().map(|it| (it.label[0].clone(), can_fail(it.verdict))).collect(),
        })
    }
}

struct Finder<'a> {
    spec: &'a Spec,
    property: &'a Property,
    diagram: &'a Diagram,
    letters: &'a Letters,
    occurring: &'a [Letter],
}

impl Finder<'_> {
    /// A mark has the first pattern of its letter.
    fn make(&self, (from, to): (usize, Option<usize>), letter: Letter, fails: bool) -> Option<Move> {
        let pattern = written(self.spec, self.property, *self.letters.patterns(letter).first()?);
        let mut edges = self.diagram.edges.iter();
        let edge = edges.position(|edge| (edge.from, Some(edge.to), edge.fails) == (Some(from), to, fails));
        Some(Move { from, to, edge, pattern, fails, silence: None })
    }

    fn of_graph(&self, graph: &Graph) -> IndexSet<Move> {
        let (continuing, mut moves) = (self.letters.continuing(self.occurring), IndexSet::new());
        let nodes = Diagram::nodes(graph, &continuing);
        for (from, &node) in nodes.iter().enumerate() {
            for &letter in &continuing {
                let way = graph.nodes[node].moves[letter.0];
                moves.extend(self.make((from, nodes.get_index_of(&way.target)), letter, way.fails()));
            }
        }
        moves
    }

    fn of_machine(&self, machine: &Machine, minimal: Option<&Graph>) -> Option<IndexSet<Move>> {
        let control = Control::of_machine(machine, self.property, self.letters, &mut Budget::default()).ok()?;
        let merged = minimal.map(|graph| self.merged(&control, graph)).unwrap_or_default();
        let sink = |verdict| self.diagram.states.iter().position(|state| state.verdict == verdict);
        let mut moves = IndexSet::new();
        for (from, &letter) in (0..control.ok()).flat_map(|from| self.occurring.iter().map(move |it| (from, it))) {
            for way in &control.moves[from][letter.0] {
                let to = match way.cause {
                    Some(Cause::Error(..)) => sink(Verdict::False),
                    Some(_) => None,
                    None if way.target == control.ok() => sink(Verdict::True),
                    None => Some(way.target),
                };
                let silence = match Some(letter) {
                    _ if way.fails() => None,
                    // So it is in any machine after a `reset`.
                    own if own == self.letters.startup => Some(Silence::AtStart),
                    _ if minimal.is_none() => None,
                    own if own == self.letters.shutdown => Some(Silence::AtEnd),
                    _ => merged.contains(&(from, letter)).then_some(Silence::Always),
                };
                moves.extend(self.make((from, to), letter, way.fails()).map(|made| Move { silence, ..made }));
            }
        }
        Some(moves)
    }

    /// The states of a machine, each with a letter on which its minimal automaton may stay where it is.
    fn merged(&self, control: &Control, graph: &Graph) -> HashSet<(usize, Letter)> {
        let first = self.letters.startup.map_or(0, |letter| control.moves[0][letter.0][0].target);
        let (mut pairs, mut visited) = (IndexSet::from([(first, graph.start.target)]), 0);
        let (continuing, mut merged) = (self.letters.continuing(self.occurring), HashSet::default());
        while let Some(&(state, node)) = pairs.get_index(visited) {
            for &letter in continuing.iter().filter(|_| Diagram::is_open(node)) {
                let next = (control.moves[state][letter.0][0].target, graph.nodes[node].moves[letter.0].target);
                merged.extend((next.1 == node).then_some((state, letter)));
                pairs.insert(next);
            }
            visited += 1;
        }
        merged
    }
}
