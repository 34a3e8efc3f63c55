//! Whether a match can still be completed, given that `startup` is past, `shutdown` is last and the assumption holds.
//!
//! Those make a small automaton, whose states are *phases*. Each state of the chart knows to which phases the rest of its
//! rule can lead, and each level of a stack from which phases it can be completed, so no step looks down a stack.

use indexmap::IndexSet;

use super::network::{Input, Symbol};
use super::program::Program;
use super::stack::Frame;
use crate::Refused;
use crate::alphabet::Letter;
use crate::automaton::{Graph, spread_backwards};
use crate::refusal::Budget;

/// One bit for each phase. A slice starts in the first, and the last is that after `shutdown`.
pub type Phases = u64;

pub struct Prospects {
    /// By phase and letter.
    next: Vec<Vec<u8>>,
    /// Where the assumption lets a slice end, and where it can still be met.
    pub may_end: Phases,
    pub in_model: Phases,
    /// Where a match counts.
    goal: Phases,
    /// By state and phase.
    exits: Vec<Vec<Phases>>,
    /// By state, whether its rule matches whatever follows.
    takes_all: Vec<bool>,
}

impl Prospects {
    pub fn new(
        program: &Program,
        is_wanted: bool,
        assumption: &Graph,
        expected: &[Letter],
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let (letters, mut nodes, mut next) = (&program.letters, IndexSet::from([assumption.start.target]), Vec::new());
        while let Some(&node) = nodes.get_index(next.len()) {
            next.push(Vec::from_iter(
                assumption.nodes[node].moves.iter().map(|own| nodes.insert_full(own.target).0 as u8),
            ));
            if nodes.len() >= Phases::BITS as usize {
                return Err(Refused::States);
            }
        }
        let (continuing, after_shutdown) = (letters.continuing(expected), 1 << nodes.len());
        let mut is_met = Vec::from_iter(nodes.iter().map(|&node| assumption.accepts(node)));
        let may_end = set_where(is_met.iter().copied());
        let steps =
            (0..).zip(&next).flat_map(|(from, row)| continuing.iter().map(move |letter| (from, row[letter.0].into())));
        spread_backwards(&mut is_met, steps);
        let in_model = set_where(is_met.into_iter());
        let goal = match letters.shutdown {
            _ if !is_wanted => in_model | after_shutdown,
            Some(_) => after_shutdown,
            None => may_end,
        };
        let mut prospects = Self { next, may_end, in_model, goal, exits: Vec::new(), takes_all: Vec::new() };
        prospects.find_exits(program, &continuing, budget)?;
        prospects.takes_all = takes_all(program, &continuing);
        Ok(prospects)
    }

    fn find_exits(&mut self, program: &Program, continuing: &[Letter], budget: &mut Budget) -> Result<(), Refused> {
        let last = self.next.len();
        let staying = |accepts| Vec::from_iter((0..=last).map(|phase| Phases::from(accepts) << phase));
        let (mut exits, mut has_grown) =
            (Vec::from_iter(program.points.iter().map(|point| staying(point.accepts))), true);
        while std::mem::take(&mut has_grown) {
            for (state, point) in program.points.iter().enumerate().rev() {
                budget.spend(last * (1 + continuing.len() + point.descents.len()) / 4)?;
                for phase in 0..last {
                    let ordinary = continuing.iter().map(|&letter| (letter, self.after(phase as u8, letter).into()));
                    let shutdown = program.letters.shutdown.filter(|_| self.may_end >> phase & 1 == 1);
                    let mut all = exits[state][phase];
                    for (letter, after) in ordinary.chain(shutdown.map(|letter| (letter, last))) {
                        point.shifts[letter.0].iter().for_each(|shift| all |= exits[shift.target as usize][after]);
                    }
                    for descent in &point.descents {
                        let returned = exits[program.calls[descent.call as usize].start as usize][phase];
                        let phases = (0..=last).filter(|after| returned >> after & 1 == 1);
                        phases.for_each(|after| all |= exits[descent.target as usize][after]);
                    }
                    has_grown |= std::mem::replace(&mut exits[state][phase], all) != all;
                }
            }
        }
        self.exits = exits;
        Ok(())
    }

    #[inline]
    pub fn after(&self, phase: u8, letter: Letter) -> u8 {
        self.next[usize::from(phase)][letter.0]
    }

    #[inline]
    fn goal_of(&self, frame: &Frame) -> Phases {
        frame.below.as_ref().map_or(self.goal, |level| level.completable)
    }

    #[inline]
    pub fn completable(&self, frame: &Frame) -> Phases {
        set_where(self.exits[frame.state as usize].iter().map(|exits| exits & self.goal_of(frame) != 0))
    }

    #[inline]
    pub fn can_complete(&self, frame: &Frame, phase: u8) -> bool {
        self.exits[frame.state as usize][usize::from(phase)] & self.goal_of(frame) != 0
    }

    /// Whether every continuation is sure to match. In general that cannot be decided.
    #[inline]
    pub fn must_complete(&self, frame: &Frame) -> bool {
        self.takes_all[frame.state as usize] && frame.is_outermost()
    }
}

#[inline]
fn set_where(truths: impl Iterator<Item = bool>) -> Phases {
    truths.enumerate().fold(0, |set, (phase, truth)| set | Phases::from(truth) << phase)
}

fn takes_all(program: &Program, continuing: &[Letter]) -> Vec<bool> {
    let states = &program.chart.states;
    let after = |state: usize, letter| {
        let (moves, symbol) = (&states[state].moves, Symbol { input: Input::Letter(letter), fresh: 0 });
        moves.binary_search_by_key(&symbol, |&(own, _)| own).ok().map(|place| moves[place].1)
    };
    let can_end = |state| {
        program
            .letters
            .shutdown
            .map_or(Some(state), |letter| after(state, letter))
            .is_some_and(|end| states[end].accepts)
    };
    let is_choosy = |state| !can_end(state) || continuing.iter().any(|&letter| after(state, letter).is_none());
    let mut may_refuse = Vec::from_iter((0..states.len()).map(is_choosy));
    let steps = (0..states.len())
        .flat_map(|state| continuing.iter().filter_map(move |&letter| Some((state, after(state, letter)?))));
    spread_backwards(&mut may_refuse, steps);
    may_refuse.into_iter().map(|may_refuse| !may_refuse).collect()
}
