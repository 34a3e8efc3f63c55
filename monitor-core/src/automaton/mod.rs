//! The engine for bodies that need no data but their slice's binding. A slice is one number, stepped by a table.

pub mod binding;
mod control;
mod graph;
mod infinite;
mod obligations;
mod progression;
mod regex;
mod search;
mod temporal;

use binding::Exit;
use control::Certain;
pub use control::{Control, Prospects, reads_earlier_value};
pub use graph::{FAILED, Graph, HOLDS, Move, Next, OUT_OF_MODEL, Outcome, Source};
use language::property::{self, Property, Quantifier};
pub use regex::Dfa;
pub use search::spread_backwards;
use temporal::Assertion;
pub use temporal::assumption_graph;

use crate::alphabet::{Alphabet, Kinds, Letter, Letters};
use crate::body::{Body, Cause, Turn};
use crate::refusal::Budget;
use crate::table::{Mask, Topics};
use crate::{Refused, Verdict};

/// The graph of a machine with no guards or variables, a pattern, or a propositional formula.
pub fn graph(
    property: &Property,
    letters: &Letters,
    expected: &[Letter],
    budget: &mut Budget,
) -> Result<Graph, Refused> {
    let keeps_checking = property.quantifiers.iter().all(|&quantifier| quantifier == Quantifier::Each);
    let control = match &property.body {
        property::Body::Machine(machine) => Control::of_machine(machine, property, letters, budget)?,
        property::Body::Match(regex) => Control::of_regex(regex, true, letters, expected, budget)?,
        property::Body::Never(regex) => {
            let control = Control::of_regex(regex, false, letters, expected, budget)?;
            if keeps_checking { control } else { control.with_final_failures() }
        }
        property::Body::Grammar(_) => return Err(Refused::States),
        property::Body::Concurrent(_) => return Err(Refused::Concurrent),
        property::Body::Rules(_) => unreachable!("rules are not finite"),
        property::Body::Assert(formula) => {
            let (assumption, semantics) = (property.assumption.as_ref(), property.semantics);
            return Assertion { formula, assumption, semantics, keeps_checking }.graph(letters, expected, budget);
        }
    };
    let assumption = assumption_graph(property.assumption.as_ref(), letters, expected, budget)?;
    let prospects = Prospects::new(&control, &assumption, letters, expected, budget)?;
    Graph::new(Certain { control: &control, assumption: &assumption, prospects, letters }, letters, budget)
}

#[derive(Clone, Copy)]
struct Packed {
    target: u32,
    /// One more than an index into the causes, or 0.
    cause: u32,
}

struct Facts {
    interests: Topics,
    verdict: Verdict,
    ending: Option<Cause>,
}

#[derive(Default)]
pub struct Automaton {
    /// By state and letter.
    moves: Vec<Packed>,
    letters: usize,
    causes: indexmap::IndexSet<Cause>,
    states: Vec<Facts>,
    start: Option<Packed>,
    /// Only if some kind of slice is settled earlier than others: the kinds, and where each starts.
    by_kind: Option<(Kinds, Vec<Packed>)>,
    unbound_at_failure: Mask,
}

impl Automaton {
    pub fn new(
        property: &Property,
        alphabet: &Alphabet,
        letters: &Letters,
        kinds: Kinds,
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let general = graph(property, letters, &kinds.any, budget)?;
        let mut automaton = Self::of_graph(&general, alphabet, letters);
        let mut starts = Vec::new();
        for (_, expected) in &kinds.each {
            let own = match (*expected != kinds.any).then(|| graph(property, letters, expected, budget)) {
                // How a property is judged must not depend on the others.
                Some(Err(Refused::StatesInAll)) => return Err(Refused::StatesInAll),
                // Once its own steps are spent, the remaining kinds make do with the general graph.
                own => own.and_then(Result::ok),
            };
            let own = own.filter(|own| !own.settles_like(&general, expected));
            starts.push(own.map(|own| automaton.add(&own, alphabet, letters)));
        }
        if let Some(start) = automaton.start.filter(|_| starts.iter().any(Option::is_some)) {
            automaton.by_kind = Some((kinds, starts.into_iter().map(|own| own.unwrap_or(start)).collect()));
        }
        Ok(automaton)
    }

    /// One that every kind of slice goes through alike.
    pub fn of_graph(graph: &Graph, alphabet: &Alphabet, letters: &Letters) -> Self {
        let mut automaton = Self { letters: letters.len(), ..Self::default() };
        automaton.start = Some(automaton.add(graph, alphabet, letters));
        automaton
    }

    /// The kinds of slice, if it tells them apart.
    pub fn kinds(&self) -> Option<&Kinds> {
        self.by_kind.as_ref().map(|(kinds, _)| kinds)
    }

    /// Adds the states of a graph, and returns its start.
    fn add(&mut self, graph: &Graph, alphabet: &Alphabet, letters: &Letters) -> Packed {
        let first = self.states.len();
        let mut pack = |own: &Move| {
            let cause = own.cause.map_or(0, |cause| 1 + self.causes.insert_full(cause).0 as u32);
            Packed { target: (first + own.target) as u32, cause }
        };
        let mut exits = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            self.moves.extend(node.moves.iter().map(&mut pack));
            let interests = letters.topics(graph.reactions(index));
            self.states.push(Facts { interests, verdict: graph.verdict(index), ending: node.ending });
            let exit = |letter: Letter| {
                let Move { target, cause } = node.moves[letter.0];
                Exit { binds: alphabet.mask_of(letters.patterns(letter)), target, can_fail: cause.is_some() }
            };
            let ending = Exit { binds: 0, target: index, can_fail: node.ending.is_some() };
            exits.push(graph.reactions(index).map(exit).chain([ending]).collect());
        }
        self.unbound_at_failure |= match graph.start.cause {
            Some(_) => Mask::MAX,
            None => binding::unbound_at_failure(graph.start.target, &exits),
        };
        pack(&graph.start)
    }

    #[inline]
    fn take(&self, Packed { target, cause }: Packed, state: &mut u32, turn: &mut Turn<'_>) -> bool {
        if let Some(index) = cause.checked_sub(1) {
            turn.fail(self.causes[index as usize]);
        }
        std::mem::replace(state, target) != target
    }
}

impl Body for Automaton {
    type State = u32;
    const GOES_BY_LETTERS: bool = true;

    fn unbound_at_failure(&self) -> Mask {
        self.unbound_at_failure
    }

    fn begin(&self, state: &mut u32, turn: &mut Turn<'_>) {
        turn.load();
        let own = self.by_kind.as_ref().and_then(|(kinds, starts)| Some(starts[kinds.of_slice(turn.scope)?]));
        own.or(self.start).into_iter().for_each(|start| _ = self.take(start, state, turn));
    }

    #[inline]
    fn step(&self, state: &mut u32, turn: &mut Turn<'_>) -> bool {
        self.take(self.moves[*state as usize * self.letters + turn.letter.0], state, turn)
    }

    #[inline]
    fn step_by_letter(&self, state: &mut u32, letter: Letter) -> Option<bool> {
        let Packed { target, cause } = self.moves[*state as usize * self.letters + letter.0];
        (cause == 0).then(|| std::mem::replace(state, target) != target)
    }

    #[inline]
    fn number(&self, &state: &u32) -> Option<usize> {
        Some(state as usize)
    }

    fn can_fail_on(&self, letter: Letter) -> bool {
        let fails = |own: &Packed| own.cause.checked_sub(1).is_some_and(|index| self.causes[index as usize].is_fault());
        self.moves.iter().skip(letter.0).step_by(self.letters).any(fails)
    }

    fn can_succeed_on(&self, letter: Letter) -> bool {
        let holds = |own: &Packed| matches!(self.verdict(&own.target), Verdict::True | Verdict::PresumablyTrue);
        // Every graph has a state that always holds, whether or not anything leads there.
        let is_reached = |state| {
            self.moves
                .chunks(self.letters)
                .enumerate()
                .any(|(from, moves)| from != state && moves.iter().any(|own| own.target as usize == state))
        };
        let mut moves = self.moves.iter().skip(letter.0).step_by(self.letters).enumerate();
        moves.any(|(from, own)| {
            holds(own) && (from != HOLDS || self.start.is_some_and(|it| it.target == 0) || is_reached(from))
        })
    }

    fn end(&self, &state: &u32, turn: &mut Turn<'_>) {
        self.states[state as usize].ending.into_iter().for_each(|cause| turn.fail(cause));
    }

    fn verdict(&self, &state: &u32) -> Verdict {
        self.states[state as usize].verdict
    }

    #[inline]
    fn interests(&self, &state: &u32) -> Topics {
        self.states[state as usize].interests
    }
}
