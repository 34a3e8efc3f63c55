//! A property's automaton as labelled states and edges, ready to be drawn.

mod grammar;
mod moves;
mod path;
mod trail;

use indexmap::{IndexMap, IndexSet};
use language::property::{Argument, Body, Machine, PatternId, Property, StateId, Target};
use language::spec::Spec;

use crate::alphabet::{Alphabet, Letter, Letters};
use crate::atom::Atoms;
use crate::automaton::{self, Graph, Move, Next};
use crate::body::Cause;
use crate::refusal::Budget;
use crate::{Refusal, Refused, Verdict, compile};
pub use moves::Moves;
pub use path::{Path, Stride};
pub use trail::{Trail, WrittenTrail};

/// A machine as it is written, or the minimal automaton of a pattern, a grammar's rules or a propositional formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagram {
    /// The first is the initial one.
    pub states: Vec<State>,
    /// Between two states there is at most one that fails, and one that does not.
    pub edges: Vec<Edge>,
}

/// A state of a [`Diagram`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// Its name, and then what marks it.
    pub label: Vec<String>,
    /// Whether a slice that is here is settled, and how it would end.
    pub verdict: Verdict,
}

/// The ways from one state to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// An index into the states; `None` for the way into the initial one.
    pub from: Option<usize>,
    /// An index into the states.
    pub to: usize,
    /// Whether taking it is a violation.
    pub fails: bool,
    /// Its transitions or events, as lines.
    pub label: Vec<String>,
}

impl Diagram {
    /// That of the property at an index; `None` for a formula with a quantifier, a comparison or a time bound, and
    /// for a `never concurrent`.
    pub fn of(spec: &Spec, index: usize) -> Result<Option<Self>, Refusal> {
        let property = &spec.properties[index];
        match &property.body {
            Body::Machine(machine) => Ok(Some(Self::of_machine(spec, property, machine))),
            Body::Grammar(grammar) => {
                Self::of_grammar(spec, property, grammar).map(Some).map_err(|refused| refused.of(index, &property.name))
            }
            _ if !compile::is_finite(property) => Ok(None),
            _ => Self::of_automaton(spec, property).map(Some).map_err(|refused| refused.of(index, &property.name)),
        }
    }

    fn of_machine(spec: &Spec, property: &Property, machine: &Machine) -> Self {
        let state = |own: &language::property::State| {
            let name = state_name(own);
            let marks = [own.is_pending.then_some("[pending]"), own.skips.then_some("[skip]")];
            let verdict = if own.is_pending { Verdict::PresumablyFalse } else { Verdict::PresumablyTrue };
            State { label: [name].into_iter().chain(marks.into_iter().flatten().map(String::from)).collect(), verdict }
        };
        let (mut sinks, mut labels) = (IndexSet::new(), IndexMap::<_, Vec<_>>::new());
        for (from, own) in machine.states.iter().enumerate() {
            let events =
                IndexSet::<_>::from_iter(own.transitions.iter().map(|it| property.alphabet[it.pattern.0].event));
            let order_matters = events.len() < own.transitions.len();
            for (number, transition) in (1..).zip(&own.transitions) {
                let mut sink = |name, verdict| machine.states.len() + sinks.insert_full((name, verdict)).0;
                let (to, fails) = match transition.target {
                    Target::State(StateId(to)) => (to, false),
                    Target::Ok => (sink("ok", Verdict::True), false),
                    Target::Error(_) => (sink("error", Verdict::False), true),
                };
                let written = spec.sources.text(transition.origin.span).unwrap_or_default();
                let written = if order_matters { format!("{number}. {written}") } else { written.into() };
                labels.entry((from, to, fails)).or_default().extend(written.lines().map(|line| line.trim().into()));
            }
        }
        let sinks = sinks.into_iter().map(|(name, verdict)| State { label: vec![name.into()], verdict });
        let edges = labels.into_iter().map(|((from, to, fails), label)| Edge { from: Some(from), to, fails, label });
        let start = Edge { from: None, to: 0, fails: false, label: Vec::new() };
        Self {
            states: machine.states.iter().map(state).chain(sinks).collect(),
            edges: [start].into_iter().chain(edges).collect(),
        }
    }

    fn of_automaton(spec: &Spec, property: &Property) -> Result<Self, Refused> {
        let (letters, kinds) = compile::letters(spec, property, &Alphabet::new(property, &mut Atoms::default()))?;
        let graph = automaton::graph(property, &letters, &kinds.any, &mut Budget::default())?;
        let continuing = letters.continuing(&kinds.any);
        let (nodes, names) = (Self::nodes(&graph, &continuing), Names::new(spec, property, &letters, continuing));
        let fails = |way: Move| way.cause.is_some_and(|cause| cause != Cause::OutOfModel);
        let mut states = Vec::new();
        let mut edges = vec![Edge { from: None, to: 0, fails: fails(graph.start), label: Vec::new() }];
        for (from, &node) in nodes.iter().enumerate() {
            let verdict = graph.verdict(node);
            let shown = verdict.under(property.semantics).to_string();
            let is_open = Self::is_open(node);
            states
                .push(State { label: is_open.then(|| from.to_string()).into_iter().chain([shown]).collect(), verdict });
            if is_open {
                for ((target, fails), label) in names.edges(&graph, node, fails) {
                    edges.extend(nodes.get_index_of(&target).map(|to| Edge { from: Some(from), to, fails, label }));
                }
            }
        }
        Ok(Self { states, edges })
    }

    /// The nodes that some letters lead to, in the order of the states that show them.
    fn nodes(graph: &Graph, letters: &[Letter]) -> IndexSet<usize> {
        let (mut nodes, mut visited) = (IndexSet::from([graph.start.target]), 0);
        while let Some(&node) = nodes.get_index(visited) {
            nodes.extend(letters.iter().map(|letter| graph.nodes[node].moves[letter.0].target));
            visited += 1;
        }
        nodes
    }

    fn is_open(node: usize) -> bool {
        matches!(Move { target: node, cause: None }.outcome(), (Next::Open(_), _))
    }
}

/// Each letter that can occur, with its text and the letters that have only some of its patterns.
struct Names(Vec<(Letter, String, Vec<Letter>)>);

impl Names {
    fn new(spec: &Spec, property: &Property, letters: &Letters, occurring: Vec<Letter>) -> Self {
        let written = |&id: &PatternId| written(spec, property, id);
        let name = |&letter: &Letter| {
            let own = letters.patterns(letter);
            let is_part =
                |&other: &Letter| other != letter && letters.patterns(other).iter().all(|id| own.contains(id));
            let text = Vec::from_iter(own.iter().map(written)).join(" & ");
            (letter, text, occurring.iter().copied().filter(is_part).collect())
        };
        Self(occurring.iter().map(name).collect())
    }

    /// By target and whether they fail. A letter that goes the way of all its parts is left unsaid.
    fn edges(&self, graph: &Graph, node: usize, fails: impl Fn(Move) -> bool) -> IndexMap<(usize, bool), Vec<String>> {
        let moves = &graph.nodes[node].moves;
        let way = |letter: Letter| (moves[letter.0].target, fails(moves[letter.0]));
        let mut edges = IndexMap::<_, Vec<_>>::new();
        for (letter, text, parts) in &self.0 {
            if parts.is_empty() || parts.iter().any(|&part| way(part) != way(*letter)) {
                edges.entry(way(*letter)).or_default().push(text.clone());
            }
        }
        if edges.len() == 1 && edges[0].len() > 1 {
            edges[0] = vec!["any".into()];
        }
        edges
    }
}

fn state_name(state: &language::property::State) -> String {
    state.name.clone().unwrap_or_else(|| format!("(line {})", state.origin.line))
}

fn written(spec: &Spec, property: &Property, id: PatternId) -> String {
    let pattern = &property.alphabet[id.0];
    let arguments = pattern.arguments.iter().map(|argument| match argument {
        Argument::Any => "_".into(),
        Argument::Literal(literal) => literal.to_string(),
        Argument::Variable(variable) => property.variables[variable.0].name.clone(),
    });
    format!("{}({})", spec.events[pattern.event.0].name, Vec::from_iter(arguments).join(", "))
}
