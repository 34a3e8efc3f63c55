//! A propositional formula as an automaton, in each of the readings of a trace that has an end.

use foldhash::HashMap;
use language::formula::{Formula, Interval};
use language::property::Semantics;

use super::graph::{Graph, Next, Outcome, Source, out_of_model};
use super::infinite::InfiniteWords;
use super::obligations::Obligation;
use super::progression::{Past, Progression};
use super::search::reaches_goal;
use crate::Refused;
use crate::alphabet::{Letter, Letters};
use crate::body::Cause;
use crate::formula::{NodeId, Nodes};
use crate::refusal::Budget;

/// A formula, and how to read it.
#[derive(Clone, Copy)]
pub struct Assertion<'a> {
    pub formula: &'a Formula,
    pub assumption: Option<&'a Formula>,
    pub semantics: Semantics,
    /// Whether an outermost `always` goes on after a violation.
    pub keeps_checking: bool,
}

impl Assertion<'_> {
    pub fn graph(self, letters: &Letters, expected: &[Letter], budget: &mut Budget) -> Result<Graph, Refused> {
        let mut nodes = Nodes::default();
        let whole = nodes.of_propositional(self.formula);
        let repeated = match self.formula {
            Formula::Always(Interval::ANY, inner) if self.keeps_checking => Some(nodes.of_propositional(inner)),
            _ => None,
        };
        let assumed = self.assumption.map(|assumption| nodes.of_propositional(assumption));
        let mut progression = Progression::new(&nodes, letters, expected, budget)?;
        let mut from_start = |node| progression.next(node, nodes.holds_when_empty(node) != Some(true));
        let (first, assumed) = (from_start(whole)?, assumed.map_or(Ok(Obligation::TRUE), from_start)?);
        let source = Temporal {
            start: State {
                past: Past::NONE,
                pending: Vec::from_iter(repeated.is_none().then_some(first)),
                assumed,
                is_doomed: false,
            },
            again: if repeated.is_some() { first } else { Obligation::TRUE },
            repeated,
            semantics: self.semantics,
            progression,
            letters,
            continuing: letters.continuing(expected),
            finite: HashMap::default(),
            infinite: InfiniteWords::default(),
        };
        Graph::new(source, letters, budget)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    past: Past,
    /// What is left of the formula, or of each event's share of a repeated one. Sorted.
    pending: Vec<Obligation>,
    assumed: Obligation,
    /// Whether a repeated formula is sure to fail again. Only its structure then says which events are bad.
    is_doomed: bool,
}

struct Temporal<'a> {
    start: State,
    /// The operand of an `always` that keeps being checked, and that `always` from the next event on.
    repeated: Option<NodeId>,
    again: Obligation,
    semantics: Semantics,
    progression: Progression<'a>,
    letters: &'a Letters,
    continuing: Vec<Letter>,
    finite: HashMap<(Past, Obligation), bool>,
    infinite: InfiniteWords,
}

impl Temporal<'_> {
    fn read(&mut self, state: &State, letter: Option<Letter>, budget: &mut Budget) -> Result<State, Refused> {
        let Some(letter) = letter else { return Ok(state.clone()) };
        let reading = self.progression.read(state.past, letter, budget)?;
        let advanced = state.pending.iter().map(|&obligation| self.progression.advance(reading, obligation, budget));
        let mut pending = advanced.collect::<Result<Vec<_>, _>>()?;
        pending.extend(self.repeated.map(|node| self.progression.now(reading, node)));
        pending.retain(|&obligation| obligation != Obligation::TRUE);
        pending.sort_unstable();
        pending.dedup();
        Ok(State {
            past: reading.past,
            pending,
            assumed: self.progression.advance(reading, state.assumed, budget)?,
            ..*state
        })
    }

    fn whole(&mut self, pending: &[Obligation], budget: &mut Budget) -> Result<Obligation, Refused> {
        pending.iter().try_fold(self.again, |all, &one| self.progression.obligations.and(all, one, budget))
    }

    /// Whether some continuation that the assumption allows meets an obligation.
    fn can_meet(&mut self, state: &State, obligation: Obligation, budget: &mut Budget) -> Result<bool, Refused> {
        let start = (state.past, self.progression.obligations.and(obligation, state.assumed, budget)?);
        let Self { progression, continuing, letters, .. } = self;
        match self.semantics {
            _ if start.1 == Obligation::FALSE => Ok(false),
            Semantics::Fltl4 | Semantics::Weak | Semantics::Strong => Ok(true),
            // With no letter to go on with, there is no infinite word to ask.
            Semantics::Ltl3 | Semantics::RvLtl if continuing.is_empty() => Ok(true),
            Semantics::Ltl3 | Semantics::RvLtl => self.infinite.can_meet(start, progression, continuing, budget),
            Semantics::Anticipatory | Semantics::Fltl => reaches_goal(start, &mut self.finite, |(past, obligation)| {
                let mut read = |letter| {
                    budget.spend(2)?;
                    let reading = progression.read(past, letter, budget)?;
                    Ok((reading.past, progression.advance(reading, obligation, budget)?))
                };
                let last = letters.shutdown.map_or(Ok((past, obligation)), &mut read)?.1;
                let mut successors = continuing.iter().copied().map(read).collect::<Result<Vec<_>, _>>()?;
                successors.retain(|&(_, obligation)| obligation != Obligation::FALSE);
                Ok((!progression.obligations.holds_at_end(last)).then_some(successors))
            }),
        }
    }

    fn can_hold(&mut self, state: &State, pending: &[Obligation], budget: &mut Budget) -> Result<bool, Refused> {
        let whole = self.whole(pending, budget)?;
        self.can_meet(state, whole, budget)
    }

    fn settle(&mut self, mut state: State, budget: &mut Budget) -> Result<Outcome<State>, Refused> {
        if !self.can_meet(&state, Obligation::TRUE, budget)? {
            return Ok(out_of_model());
        }
        let fails = if state.is_doomed {
            state.pending.contains(&Obligation::FALSE)
        } else {
            !self.can_hold(&state, &state.pending, budget)?
        };
        let cause = fails.then_some(Cause::Refuted);
        state.is_doomed |= fails && self.repeated.is_some() && !self.can_hold(&state, &[], budget)?;
        if state.is_doomed {
            state.pending.retain(|&obligation| obligation != Obligation::FALSE);
            return Ok((Next::Open(state), cause));
        }
        if cause.is_some() {
            if self.repeated.is_none() {
                return Ok((Next::Failed, cause));
            }
            for obligation in std::mem::take(&mut state.pending) {
                if self.can_hold(&state, &[obligation], budget)? {
                    state.pending.push(obligation);
                }
            }
            if !self.can_hold(&state, &state.pending, budget)? {
                state.pending.clear();
            }
        }
        let whole = self.whole(&state.pending, budget)?;
        let opposite = self.progression.obligations.not(whole, budget)?;
        Ok((if self.can_meet(&state, opposite, budget)? { Next::Open(state) } else { Next::Holds }, cause))
    }
}

impl Source for Temporal<'_> {
    type State = State;

    fn start(&mut self, budget: &mut Budget) -> Result<Outcome<State>, Refused> {
        let state = self.read(&self.start.clone(), self.letters.startup, budget)?;
        self.settle(state, budget)
    }

    fn step(&mut self, state: &State, letter: Letter, budget: &mut Budget) -> Result<Outcome<State>, Refused> {
        let state = self.read(state, Some(letter), budget)?;
        self.settle(state, budget)
    }

    fn ending(&mut self, state: &State, budget: &mut Budget) -> Result<Option<Cause>, Refused> {
        let state = self.read(state, self.letters.shutdown, budget)?;
        let whole = self.whole(&state.pending, budget)?;
        let at_end = |obligation| self.progression.obligations.holds_at_end(obligation);
        let (is_assumed, holds) = match self.semantics {
            Semantics::Anticipatory | Semantics::Fltl | Semantics::Fltl4 => (at_end(state.assumed), at_end(whole)),
            Semantics::RvLtl => (state.assumed != Obligation::FALSE, at_end(whole)),
            Semantics::Ltl3 => (true, true),
            Semantics::Weak => (state.assumed != Obligation::FALSE, whole != Obligation::FALSE),
            Semantics::Strong => (state.assumed != Obligation::FALSE, whole == Obligation::TRUE),
        };
        Ok(if is_assumed { (!holds).then_some(Cause::Unfulfilled) } else { Some(Cause::OutOfModel) })
    }
}

/// The graph of a property's assumption, which fails once no continuation satisfies it.
pub fn assumption_graph(
    assumption: Option<&Formula>,
    letters: &Letters,
    expected: &[Letter],
    budget: &mut Budget,
) -> Result<Graph, Refused> {
    let Some(formula) = assumption else { return Ok(Graph::always_true(letters)) };
    Assertion { formula, assumption: None, semantics: Semantics::Anticipatory, keeps_checking: false }
        .graph(letters, expected, budget)
}
