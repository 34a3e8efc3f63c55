//! Which states need no following, because another that a slice may be in fails only where they do.
//!
//! Without this, a slice that is back in its first state would differ from one that has had no event, and never be freed.

use foldhash::{HashMap, HashSet};

use crate::alphabet::Letter;
use crate::automaton::Move;

/// Sets of more states than this are left as they are, and so is every set once so many moves have been compared.
const MOST_STATES: usize = 64;
const MOST_STEPS: usize = 1 << 21;

/// An automaton that may have several moves for a letter, and then takes the same one whenever it is in the same state.
pub trait Moves {
    /// Those that can come after `startup`.
    fn letters(&self) -> &[Letter];
    fn moves(&self, state: usize, letter: Letter) -> &[Move];
    fn fails_at_end(&self, state: usize) -> bool;
    /// The state of a slice that has failed for good.
    fn failed(&self) -> usize;

    /// The states that some past leads to without failing for good, in order.
    fn reachable(&self, starts: impl Iterator<Item = usize>) -> Vec<usize> {
        let (mut seen, mut pending) = (HashSet::default(), Vec::from_iter(starts));
        while let Some(state) = pending.pop() {
            if state != self.failed() && seen.insert(state) {
                pending.extend(self.letters().iter().flat_map(|&it| self.moves(state, it)).map(|way| way.target));
            }
        }
        let mut states = Vec::from_iter(seen);
        states.sort_unstable();
        states
    }
}

#[derive(Default)]
pub struct Leniency {
    known: HashMap<[usize; 2], bool>,
    steps: usize,
}

impl Leniency {
    /// Leaves out each state that fails wherever one of the others does.
    pub fn reduce(&mut self, automaton: &impl Moves, states: &mut Vec<usize>) {
        for place in (0..if states.len() <= MOST_STATES { states.len() } else { 0 }).rev() {
            let strict = states[place];
            if states.iter().any(|&other| other != strict && self.covers(automaton, [other, strict])) {
                states.remove(place);
            }
        }
    }

    /// Whether the second state fails, then or earlier, on every word on which the first does.
    fn covers(&mut self, automaton: &impl Moves, pair: [usize; 2]) -> bool {
        let answer = self.known.get(&pair).copied().unwrap_or_else(|| self.search(automaton, pair));
        self.known.insert(pair, answer);
        answer
    }

    fn search(&mut self, automaton: &impl Moves, pair: [usize; 2]) -> bool {
        let (mut seen, mut pending) = (HashSet::default(), vec![pair]);
        while let Some([lenient, strict]) = pending.pop() {
            if lenient == strict || strict == automaton.failed() || !seen.insert([lenient, strict]) {
                continue;
            }
            self.steps += automaton.letters().len();
            if self.steps > MOST_STEPS || automaton.fails_at_end(lenient) && !automaton.fails_at_end(strict) {
                return false;
            }
            for &letter in automaton.letters() {
                for one in automaton.moves(lenient, letter) {
                    for other in automaton.moves(strict, letter) {
                        if one.fails() && !other.fails() {
                            return false;
                        }
                        pending.push([one.target, other.target]);
                    }
                }
            }
        }
        true
    }
}
