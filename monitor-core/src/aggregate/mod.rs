//! Gives any body its property's `let`s: each slice has their tallies beside its state, and their values are in scope
//! whenever it steps.

mod dependence;
mod invariant;
mod lets;
mod tally;

pub use dependence::warm_ups;
pub use invariant::Invariant;
use language::property::{Property, VariableId};
use lets::Lets;
pub use tally::Tally;

use crate::alphabet::{Alphabet, Letter, Matcher};
use crate::atom::{Atom, Atoms};
use crate::body::{Body, Turn};
use crate::table::{Mask, Topics};
use crate::{Refused, Time, Verdict};

pub struct Aggregated<B> {
    inner: B,
    lets: Lets,
    has_window: bool,
    answers: Vec<VariableId>,
    /// By event, the patterns that step the body, if the event has any that does not.
    steps: Vec<Option<Vec<Matcher>>>,
}

#[derive(Clone, Default, PartialEq)]
pub struct State<S> {
    inner: S,
    /// None while all are empty, so that the slice can be freed.
    tallies: Box<[Tally]>,
    /// When to see whether its windows have emptied. A new sample leaves it as it is, so that it is seldom scheduled.
    due: Option<Time>,
    /// Whether it is a query's, and has had a sample. It then stays, even if its windows empty.
    owes_answer: bool,
}

impl<B: Body> Aggregated<B> {
    pub fn new(
        inner: B,
        property: &Property,
        alphabet: &Alphabet,
        atoms: &mut Atoms,
        is_late: bool,
    ) -> Result<Self, Refused> {
        let lets = Lets::new(property, alphabet, atoms, is_late)?;
        let (stepless, mut steps) = (&property.tallied.stepless, Vec::new());
        for event in stepless.iter().map(|id| property.alphabet[id.0].event) {
            let own = alphabet.of_event(event).iter().filter(|matcher| !stepless.contains(&matcher.id));
            steps.resize(steps.len().max(event.0 + 1), None);
            steps[event.0] = Some(own.cloned().collect());
        }
        Ok(Self { inner, lets, has_window: property.has_window(), answers: property.answers.clone(), steps })
    }

    /// Whether nothing will read its `let`s again.
    #[inline]
    fn is_over(&self, state: &B::State) -> bool {
        self.inner.interests(state) == 0
            && matches!(self.inner.verdict(state), Verdict::True | Verdict::False | Verdict::OutOfModel)
    }

    /// Gives the values in scope to the failures from this one on, for their messages.
    #[cold]
    fn describe(&self, first: usize, turn: &mut Turn<'_>) {
        for failure in &mut turn.failures[first..] {
            failure.values.extend(self.lets.named.iter().map(|&variable| (variable, turn.scope.get(variable))));
        }
    }

    /// Does work that has no event, and so has no values in scope.
    fn without_event(&self, tallies: &[Tally], turn: &mut Turn<'_>, work: impl FnOnce(&mut Turn<'_>)) {
        let known = turn.failures.len();
        work(turn);
        if turn.failures.len() > known {
            self.lets.recall(tallies, turn);
            self.describe(known, turn);
        }
    }
}

impl<B: Body> Body for Aggregated<B> {
    type State = State<B::State>;
    const SHARES: bool = true;

    fn is_first_order(&self) -> bool {
        self.inner.is_first_order()
    }

    fn unbound_at_failure(&self) -> Mask {
        self.inner.unbound_at_failure()
    }

    fn begin(&self, state: &mut Self::State, turn: &mut Turn<'_>) {
        self.without_event(&state.tallies, turn, |turn| self.inner.begin(&mut state.inner, turn));
    }

    #[inline]
    fn share(&self, turn: &mut Turn<'_>) {
        self.lets.share(turn);
    }

    #[inline]
    fn only_tallies(&self, turn: &Turn<'_>) -> bool {
        let steps = self.steps.get(turn.moment.event.0).and_then(Option::as_ref);
        steps.is_some_and(|steps| !steps.iter().any(|matcher| matcher.concerns(turn.moment.arguments, turn.key)))
    }

    #[inline]
    fn step(&self, state: &mut Self::State, turn: &mut Turn<'_>) -> bool {
        if self.is_over(&state.inner) {
            return false;
        }
        let (known, has_contributed) = (turn.failures.len(), self.lets.step(&mut state.tallies, turn));
        let has_changed = !self.only_tallies(turn) && self.inner.step(&mut state.inner, turn);
        state.owes_answer |= has_contributed && !self.answers.is_empty();
        if turn.failures.len() > known {
            self.describe(known, turn);
        }
        if self.is_over(&state.inner) {
            (state.tallies, state.due) = Default::default();
        } else if self.has_window && state.due.is_none() {
            state.due = self.lets.own.lasts_until(&state.tallies);
        }
        has_changed || has_contributed
    }

    fn end(&self, state: &Self::State, turn: &mut Turn<'_>) {
        self.without_event(&state.tallies, turn, |turn| self.inner.end(&state.inner, turn));
    }

    fn answer(&self, state: &Self::State, turn: &mut Turn<'_>) -> Option<Vec<Atom>> {
        if !state.owes_answer && !turn.layout.variables.is_empty() {
            return None;
        }
        self.lets.recall(&state.tallies, turn);
        Some(self.answers.iter().map(|&variable| turn.scope.get(variable)).collect())
    }

    fn can_fail_on(&self, letter: Letter) -> bool {
        self.inner.can_fail_on(letter)
    }

    fn can_succeed_on(&self, letter: Letter) -> bool {
        self.inner.can_succeed_on(letter)
    }

    fn has_succeeded(&self, state: &Self::State) -> bool {
        self.inner.has_succeeded(&state.inner)
    }

    fn verdict(&self, state: &Self::State) -> Verdict {
        self.inner.verdict(&state.inner)
    }

    #[inline]
    fn interests(&self, state: &Self::State) -> Topics {
        if self.is_over(&state.inner) { 0 } else { self.inner.interests(&state.inner) | self.lets.own.topics }
    }

    #[inline]
    fn deadline(&self, state: &Self::State) -> Option<Time> {
        self.inner.deadline(&state.inner).into_iter().chain(state.due).min()
    }

    fn expire(&self, state: &mut Self::State, turn: &mut Turn<'_>) {
        self.lets.own.slide(&mut state.tallies, turn.moment.time);
        state.due = self.lets.own.lasts_until(&state.tallies);
        if self.inner.deadline(&state.inner).is_some_and(|deadline| deadline < turn.moment.time) {
            self.without_event(&state.tallies, turn, |turn| self.inner.expire(&mut state.inner, turn));
        }
    }

    fn bytes(&self, state: &Self::State) -> usize {
        self.inner.bytes(&state.inner) + state.tallies.iter().map(Tally::bytes).sum::<usize>()
    }

    fn trace(&self, state: &Self::State, hold: &mut dyn FnMut(Atom)) {
        self.inner.trace(&state.inner, hold);
    }
}
