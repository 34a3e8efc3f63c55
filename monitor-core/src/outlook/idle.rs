//! The states and transitions of a machine that no trace uses.

use std::collections::BTreeSet;

use foldhash::HashMap;
use language::property::{Machine, State, StateId};

use crate::alphabet::{Letter, Letters};
use crate::automaton::Control;

/// A transition whose events are all taken by earlier ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shadowed {
    /// Its state.
    pub state: StateId,
    /// Its index there.
    pub transition: usize,
    /// Those of the earlier ones.
    pub by: BTreeSet<usize>,
}

pub fn unreachable(control: &Control, expected: &[Letter]) -> Vec<StateId> {
    let (mut is_reached, mut pending) = (vec![false; control.moves.len()], vec![0]);
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut is_reached[state], true) {
            pending.extend(expected.iter().flat_map(|letter| &control.moves[state][letter.0]).map(|way| way.target));
        }
    }
    (0..control.ok()).filter(|&state| !is_reached[state]).map(StateId).collect()
}

pub fn shadowed(machine: &Machine, letters: &Letters, expected: &[Letter]) -> Vec<Shadowed> {
    let in_state = |(id, state)| {
        let shadows = shadows(state, letters, expected).into_iter().enumerate();
        shadows.filter(|(_, by)| !by.is_empty()).map(move |(transition, by)| Shadowed { state: id, transition, by })
    };
    (0..).map(StateId).zip(&machine.states).flat_map(in_state).collect()
}

/// For each transition, the earlier ones that take all of its events; none if it is ever taken.
fn shadows(state: &State, letters: &Letters, expected: &[Letter]) -> Vec<BTreeSet<usize>> {
    let transitions = || state.transitions.iter().enumerate();
    let mut shadows = vec![BTreeSet::new(); state.transitions.len()];
    let mut is_tried = vec![false; state.transitions.len()];
    for &letter in expected {
        let mut taker = None;
        for (index, transition) in transitions().filter(|(_, own)| letters.patterns(letter).contains(&own.pattern)) {
            shadows[index].extend(taker);
            is_tried[index] |= taker.is_none();
            taker = taker.or(transition.guard.is_none().then_some(index));
        }
    }
    // A formula has floats in it, and so no hash.
    let mut firsts = HashMap::default();
    for (index, transition) in transitions().filter(|&(index, _)| is_tried[index]) {
        let first = *firsts.entry((transition.pattern, format!("{:?}", transition.guard))).or_insert(index);
        shadows[index] = (first != index).then_some(first).into_iter().collect();
    }
    shadows
}
