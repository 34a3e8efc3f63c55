//! A machine with guards or variables, in all the states that it may be in at once.
//!
//! A variable is unbound while its value is unknown, and a guard that reads such a one goes both ways. A global variable
//! is never known.

use std::cell::RefCell;

use language::property::{StateId, VariableId};
use language::spec::EventId;
use smallvec::{SmallVec, smallvec};

use super::leniency::{Leniency, Moves};
use crate::Verdict;
use crate::alphabet::{Letter, Letters};
use crate::atom::Atom;
use crate::automaton::{HOLDS, Move, Next};
use crate::body::{Body, Cause, Failure, Turn};
use crate::formula::Evaluator;
use crate::machine::{GuardedMachine, Rule};
use crate::shedding::spilled;
use crate::table::{Mask, Topics};

type Values = SmallVec<[Atom; 2]>;

pub struct LateMachine {
    exact: GuardedMachine,
    letters: Vec<Letter>,
    first: Vec<usize>,
    /// Only if no variable outlasts its transition, so that a state is all that a slice remembers.
    leniency: Option<RefCell<Leniency>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum State {
    /// Each state that it may be in, in order, with the values that all its pasts there agree on.
    Open(SmallVec<[(usize, Values); 1]>),
    /// After some past it can no longer fail.
    #[default]
    Excused,
    Failed,
}

impl Moves for LateMachine {
    fn letters(&self) -> &[Letter] {
        &self.letters
    }

    fn moves(&self, state: usize, letter: Letter) -> &[Move] {
        &self.exact.control.moves[state][letter.0]
    }

    fn fails_at_end(&self, state: usize) -> bool {
        self.exact.control.endings[state].is_some()
    }

    fn failed(&self) -> usize {
        self.exact.control.failed()
    }
}

impl LateMachine {
    /// `None` if no slice could ever fail.
    pub fn new(exact: GuardedMachine, letters: &Letters) -> Option<Self> {
        let leniency = (!exact.remembers_values).then(RefCell::default);
        let continuing = letters.continuing(&Vec::from_iter(letters.all()));
        let mut late = Self { exact, letters: continuing, first: Vec::new(), leniency };
        let mut first = match letters.startup {
            Some(letter) => late.reachable(late.moves(0, letter).iter().map(|way| way.target)),
            None => late.reachable([0].into_iter()),
        };
        let next = |target| late.arrive(Move { target, cause: None }).0;
        first.retain(|&state| next(state) != Next::Failed);
        if first.is_empty() || first.iter().any(|&state| next(state) == Next::Holds) {
            return None;
        }
        late.letters.extend(letters.shutdown);
        late.leniency.iter().for_each(|leniency| leniency.borrow_mut().reduce(&late, &mut first));
        Some(Self { first, ..late })
    }

    fn arrive(&self, way: Move) -> (Next<(usize, usize)>, Option<Cause>) {
        self.exact.prospects[0].arrive(&self.exact.control, way, HOLDS)
    }

    /// Visits each move that one state may make, with the values after it.
    fn branch(&self, at: usize, values: &Values, turn: &mut Turn<'_>, visit: &mut impl FnMut(Move, Values)) {
        let (exact, letter) = (&self.exact, turn.letter);
        let mut evaluator = Evaluator::new(&exact.program, turn);
        for &index in &exact.candidates[at][letter.0] {
            let rule = &exact.rules[at][index];
            exact.globals().for_each(|variable| evaluator.scope.set(variable, Atom::UNBOUND));
            exact.enter(rule, values, &mut evaluator);
            let applies = if_known(&mut evaluator, |it| rule.guard.is_none_or(|guard| it.holds(guard)));
            if applies == Some(false) {
                continue;
            }
            let undefined = Move { target: self.failed(), cause: Some(Cause::Undefined(StateId(at), index)) };
            let way = if act(rule, &mut evaluator) { rule.arrival } else { undefined };
            visit(way, exact.locals.iter().map(|&(variable, _)| evaluator.scope.get(variable)).collect());
            if applies.is_some() {
                return;
            }
        }
        visit(exact.without_transition(at, letter), values.clone());
    }

    fn failure(&self, cause: Cause, values: &Values) -> Failure {
        let locals = self.exact.locals.iter().map(|&(variable, _)| variable).zip(values.iter().copied());
        Failure { cause, values: locals.collect(), since: None }
    }

    fn unknown_values(&self) -> Values {
        smallvec![Atom::UNBOUND; self.exact.locals.len()]
    }

    /// Why it fails if it ends now, whatever its past.
    fn ending<'s>(&self, state: &'s State) -> Option<(Cause, &'s Values)> {
        let State::Open(members) = state else { return None };
        let (first, values) = members.first().filter(|_| members.iter().all(|(at, _)| self.fails_at_end(*at)))?;
        Some((self.exact.control.endings[*first]?, values))
    }
}

/// `None` if the result rests on a value that is unknown.
fn if_known<'a, T>(evaluator: &mut Evaluator<'a>, work: impl FnOnce(&mut Evaluator<'a>) -> T) -> Option<T> {
    (evaluator.has_read_unbound, evaluator.guesses) = (false, 0);
    Some(work(evaluator)).filter(|_| !evaluator.has_read_unbound && evaluator.guesses == 0)
}

/// Returns false if an action is sure to have no value.
fn act(rule: &Rule, evaluator: &mut Evaluator<'_>) -> bool {
    rule.actions.iter().all(|&(variable, ref expression): &(VariableId, _)| {
        let value = if_known(evaluator, |it| it.value(expression)).unwrap_or(Some(Atom::UNBOUND));
        value.inspect(|&value| evaluator.scope.set(variable, value)).is_some()
    })
}

impl Body for LateMachine {
    type State = State;

    /// Having had no event is one of its pasts, so it fails only where the exact machine does.
    fn unbound_at_failure(&self) -> Mask {
        self.exact.unbound_at_failure()
    }

    fn begin(&self, state: &mut State, _: &mut Turn<'_>) {
        *state = State::Open(self.first.iter().map(|&at| (at, self.unknown_values())).collect());
    }

    fn step(&self, state: &mut State, turn: &mut Turn<'_>) -> bool {
        let State::Open(members) = state else { return false };
        let (mut next, mut failure, mut is_excused) = (SmallVec::<[(usize, Values); 1]>::new(), None, false);
        let is_last = turn.moment.event == EventId::SHUTDOWN;
        turn.load();
        for (at, values) in members.iter() {
            self.branch(*at, values, turn, &mut |way, values| match self.arrive(way) {
                (Next::Holds, _) => is_excused = true,
                (Next::Failed, Some(cause)) if !is_last || way.cause.is_some() => {
                    failure.get_or_insert_with(|| self.failure(cause, &values));
                }
                _ => match next.binary_search_by_key(&way.target, |&(at, _)| at) {
                    Ok(place) => {
                        let pairs = next[place].1.iter_mut().zip(values);
                        pairs.filter(|(own, other)| *own != other).for_each(|(own, _)| *own = Atom::UNBOUND);
                    }
                    Err(place) if self.leniency.is_some() => next.insert(place, (way.target, self.unknown_values())),
                    Err(place) => next.insert(place, (way.target, values)),
                },
            });
        }
        if let Some(leniency) = self.leniency.as_ref().filter(|_| next.len() > 1) {
            let mut needed = Vec::from_iter(next.iter().map(|&(at, _)| at));
            leniency.borrow_mut().reduce(self, &mut needed);
            next.retain(|(at, _)| needed.contains(at));
        }
        let next = if is_excused {
            State::Excused
        } else if next.is_empty() {
            turn.failures.extend(failure);
            State::Failed
        } else {
            State::Open(next)
        };
        std::mem::replace(state, next) != *state
    }

    fn end(&self, state: &State, turn: &mut Turn<'_>) {
        turn.failures.extend(self.ending(state).map(|(cause, values)| self.failure(cause, values)));
    }

    fn verdict(&self, state: &State) -> Verdict {
        match state {
            State::Failed => Verdict::False,
            _ if self.ending(state).is_some() => Verdict::PresumablyFalse,
            _ => Verdict::PresumablyTrue,
        }
    }

    fn interests(&self, state: &State) -> Topics {
        let State::Open(members) = state else { return 0 };
        members.iter().fold(0, |topics, &(at, _)| topics | self.exact.interests[at])
    }

    fn bytes(&self, state: &State) -> usize {
        let State::Open(members) = state else { return 0 };
        spilled(members) + members.iter().map(|(_, values)| spilled(values)).sum::<usize>()
    }

    fn trace(&self, state: &State, hold: &mut dyn FnMut(Atom)) {
        if let State::Open(members) = state {
            members.iter().flat_map(|(_, values)| values).copied().for_each(hold);
        }
    }
}
