//! The subset construction: a state of the late automaton is all the states that the exact one may be in.
//!
//! A past that has failed for good is dropped from the set, since it has its violation already.

use language::property::Property;

use super::leniency::{Leniency, Moves};
use crate::Refused;
use crate::alphabet::{Letter, Letters};
use crate::automaton::{self, FAILED, Graph, HOLDS, Move, Next, OUT_OF_MODEL, Outcome, Source};
use crate::body::Cause;
use crate::refusal::Budget;

/// `None` if no slice could ever fail, or if it would be too large.
pub fn graph(property: &Property, letters: &Letters, expected: &[Letter]) -> Option<Graph> {
    let graph = automaton::graph(property, letters, expected, &mut Budget::default()).ok()?;
    let exact = Exact { graph, letters: letters.continuing(expected) };
    let late = Graph::new(Subsets { exact, leniency: Leniency::default() }, letters, &mut Budget::default()).ok()?;
    (late.start.target != HOLDS).then_some(late)
}

struct Exact {
    graph: Graph,
    letters: Vec<Letter>,
}

impl Moves for Exact {
    fn letters(&self) -> &[Letter] {
        &self.letters
    }

    fn moves(&self, state: usize, letter: Letter) -> &[Move] {
        std::slice::from_ref(&self.graph.nodes[state].moves[letter.0])
    }

    fn fails_at_end(&self, state: usize) -> bool {
        self.graph.nodes[state].ending.is_some_and(|cause| cause != Cause::OutOfModel)
    }

    fn failed(&self) -> usize {
        FAILED
    }
}

struct Subsets {
    exact: Exact,
    leniency: Leniency,
}

impl Subsets {
    /// The states are in order, and none has failed for good.
    fn next(&mut self, mut states: Vec<usize>) -> Next<Vec<usize>> {
        if states.is_empty() {
            return Next::Failed;
        } else if states.contains(&HOLDS) || states.contains(&OUT_OF_MODEL) {
            return Next::Holds;
        }
        self.leniency.reduce(&self.exact, &mut states);
        Next::Open(states)
    }
}

impl Source for Subsets {
    type State = Vec<usize>;

    fn start(&mut self, _: &mut Budget) -> Result<Outcome<Vec<usize>>, Refused> {
        let states = self.exact.reachable([self.exact.graph.start.target].into_iter());
        // What fails at `startup` has no event here to be blamed on.
        Ok((if states.is_empty() { Next::Holds } else { self.next(states) }, None))
    }

    fn step(
        &mut self,
        states: &Vec<usize>,
        letter: Letter,
        budget: &mut Budget,
    ) -> Result<Outcome<Vec<usize>>, Refused> {
        budget.spend(states.len())?;
        let ways = || states.iter().map(|&state| self.exact.graph.nodes[state].moves[letter.0]);
        let cause = ways().next().filter(|_| ways().all(Move::fails)).and_then(|first| first.cause);
        let mut targets = Vec::from_iter(ways().map(|way| way.target).filter(|&target| target != FAILED));
        targets.sort_unstable();
        targets.dedup();
        Ok((self.next(targets), cause))
    }

    fn ending(&mut self, states: &Vec<usize>, _: &mut Budget) -> Result<Option<Cause>, Refused> {
        let all_fail = states.iter().all(|&state| self.exact.fails_at_end(state));
        Ok(self.exact.graph.nodes[states[0]].ending.filter(|_| all_fail))
    }
}
