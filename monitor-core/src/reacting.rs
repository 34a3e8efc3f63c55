//! Wraps any body, so that its slices tell their matches, start again, and try an event out without having it.

use std::cell::Cell;

use std::ops::Range;

use language::property::{Body as Written, Property, Role};
use language::spec::EventId;

use crate::alphabet::{Alphabet, Letter, Letters};
use crate::atom::Atom;
use crate::body::{Body, Cause, Moment, Turn};
use crate::log::Log;
use crate::table::{Mask, Topics};
use crate::{Time, Verdict};

pub struct Reacting<B> {
    body: B,
    matching: Matching,
    resets_on_violation: bool,
    resets_on_match: bool,
    /// The letter of `startup`, if a slice that starts again must have that.
    startup: Option<Letter>,
    /// Whether every pattern has every quantified variable.
    has_whole_bindings: bool,
    /// Whether the one slice is all that the property knows, and so too large to copy for each rehearsal.
    keeps_understudy: bool,
}

/// When a slice matches.
#[derive(Clone, Copy, PartialEq)]
enum Matching {
    Never,
    /// After each event that leaves it a word of the pattern.
    EachWord,
    /// At the end, since the pattern has `shutdown`.
    AtShutdown,
    /// As it succeeds for good.
    OnSuccess,
}

#[derive(Default)]
pub struct State<S> {
    own: S,
    /// Whether it has had no event since it started again, and would fail if it ended so.
    is_excused: bool,
    understudy: Cell<Option<Box<Understudy<S>>>>,
}

/// A copy of a state that takes every step too, and a rehearsed one first. It is thrown away if that one never comes.
struct Understudy<S> {
    state: S,
    ahead_by: Option<(EventId, Vec<Atom>, Time)>,
}

impl<S: Clone> Clone for State<S> {
    fn clone(&self) -> Self {
        Self { own: self.own.clone(), is_excused: self.is_excused, understudy: Cell::default() }
    }
}

impl<S: PartialEq> PartialEq for State<S> {
    fn eq(&self, other: &Self) -> bool {
        self.own == other.own && self.is_excused == other.is_excused
    }
}

impl<B: Body> Reacting<B> {
    /// Slices whose past is unknown (`is_late`) may not have had what a match needs, so they tell none.
    pub fn new(body: B, property: &Property, (alphabet, letters): (&Alphabet, &Letters), is_late: bool) -> Self {
        let has = |event| !alphabet.of_event(event).is_empty();
        let matching = match property.body {
            _ if property.reactions.on_match.is_empty() || is_late => Matching::Never,
            Written::Machine(_) | Written::Assert(_) => Matching::OnSuccess,
            _ if has(EventId::SHUTDOWN) => Matching::AtShutdown,
            _ => Matching::EachWord,
        };
        let quantified = property.quantifiers.len() as u32;
        let has_globals = property.variables.iter().any(|variable| matches!(variable.role, Role::Global(_)));
        Self {
            body,
            matching,
            resets_on_violation: property.reactions.resets_on_violation(),
            resets_on_match: property.reactions.resets_on_match(),
            startup: (has(EventId::STARTUP) && !is_late).then(|| letters.startup.unwrap_or_default()),
            has_whole_bindings: alphabet.matchers.iter().all(|matcher| matcher.mask.count_ones() >= quantified)
                && !property.is_timed(),
            keeps_understudy: quantified == 0 && !has_globals,
        }
    }

    /// Does some work on a slice, and then what its outcome calls for.
    fn advance(
        &self,
        state: &mut State<B::State>,
        turn: &mut Turn<'_>,
        work: impl FnOnce(&mut B::State, &mut Turn<'_>),
    ) {
        let (known, had_succeeded) = (turn.failures.len(), self.body.has_succeeded(&state.own));
        work(&mut state.own, turn);
        let (has_failed, event) = (turn.failures[known..].iter().any(|it| it.cause.is_fault()), turn.moment.event);
        let is_word = || matches!(self.body.verdict(&state.own), Verdict::True | Verdict::PresumablyTrue);
        let has_matched = !has_failed
            && match self.matching {
                Matching::Never => false,
                Matching::EachWord => event > EventId::SHUTDOWN && is_word(),
                Matching::AtShutdown => event == EventId::SHUTDOWN && is_word(),
                Matching::OnSuccess => !had_succeeded && self.body.has_succeeded(&state.own),
            };
        if has_matched {
            turn.fail(Cause::Satisfied);
        }
        if (has_failed && self.resets_on_violation || has_matched && self.resets_on_match) && event != EventId::SHUTDOWN
        {
            self.restart(state, turn);
        }
    }

    fn restart(&self, state: &mut State<B::State>, turn: &mut Turn<'_>) {
        *state = State::default();
        let moment = Moment { event: EventId::STARTUP, arguments: &[], ..*turn.moment };
        turn.aside(&moment, self.startup.unwrap_or_default(), |turn| {
            self.body.begin(&mut state.own, turn);
            self.startup.iter().for_each(|_| _ = self.body.step(&mut state.own, turn));
        });
        state.is_excused = self.body.verdict(&state.own) == Verdict::PresumablyFalse;
    }
}

impl<B: Body> Body for Reacting<B> {
    type State = State<B::State>;
    const REACTS: bool = true;
    const SHARES: bool = B::SHARES;

    fn is_first_order(&self) -> bool {
        self.body.is_first_order()
    }

    fn unbound_at_failure(&self) -> Mask {
        let is_whole = self.matching == Matching::Never || self.has_whole_bindings;
        if is_whole { self.body.unbound_at_failure() } else { Mask::MAX }
    }

    fn begin(&self, state: &mut Self::State, turn: &mut Turn<'_>) {
        self.body.begin(&mut state.own, turn);
    }

    fn share(&self, turn: &mut Turn<'_>) {
        self.body.share(turn);
    }

    fn step(&self, state: &mut Self::State, turn: &mut Turn<'_>) -> bool {
        let &Moment { event, arguments, time, .. } = turn.moment;
        if state.is_excused && event == EventId::SHUTDOWN {
            return false;
        }
        if let Some(understudy) = state.understudy.get_mut() {
            match understudy.ahead_by.take() {
                None => turn.aside(turn.moment, turn.letter, |turn| _ = self.body.step(&mut understudy.state, turn)),
                Some(rehearsed) if (rehearsed.0, &rehearsed.1[..], rehearsed.2) == (event, arguments, time) => {}
                Some(_) => state.understudy.set(None),
            }
        }
        if self.body.only_tallies(turn) {
            return self.body.step(&mut state.own, turn);
        }
        let mut is_marked = false;
        state.is_excused = false;
        self.advance(state, turn, |own, turn| is_marked = self.body.step(own, turn));
        is_marked
    }

    fn rehearse(&self, state: &Self::State, turn: &mut Turn<'_>) {
        let ready = state.understudy.take().filter(|understudy| understudy.ahead_by.is_none());
        let mut understudy = ready.map_or_else(|| state.own.clone(), |understudy| understudy.state);
        self.body.step(&mut understudy, turn);
        if self.keeps_understudy {
            let ahead_by = Some((turn.moment.event, turn.moment.arguments.into(), turn.moment.time));
            state.understudy.set(Some(Box::new(Understudy { state: understudy, ahead_by })));
        }
    }

    fn end(&self, state: &Self::State, turn: &mut Turn<'_>) {
        if !state.is_excused {
            self.body.end(&state.own, turn);
        }
    }

    fn answer(&self, state: &Self::State, turn: &mut Turn<'_>) -> Option<Vec<Atom>> {
        self.body.answer(&state.own, turn)
    }

    fn verdict(&self, state: &Self::State) -> Verdict {
        match self.body.verdict(&state.own) {
            _ if state.is_excused => Verdict::PresumablyTrue,
            // It may yet start again, and then fail.
            Verdict::True if self.resets_on_match => Verdict::PresumablyTrue,
            verdict => verdict,
        }
    }

    fn can_fail_on(&self, letter: Letter) -> bool {
        self.body.can_fail_on(letter)
    }

    fn can_succeed_on(&self, letter: Letter) -> bool {
        self.body.can_succeed_on(letter)
    }

    fn interests(&self, state: &Self::State) -> Topics {
        // An event that leaves a slice as it is still makes a new word of it.
        let is_word = self.matching != Matching::Never
            && self.matching != Matching::OnSuccess
            && matches!(self.body.verdict(&state.own), Verdict::True | Verdict::PresumablyTrue);
        if is_word || state.is_excused { Topics::MAX } else { self.body.interests(&state.own) }
    }

    fn number(&self, state: &Self::State) -> Option<usize> {
        self.body.number(&state.own).filter(|_| !state.is_excused)
    }

    fn deadline(&self, state: &Self::State) -> Option<Time> {
        self.body.deadline(&state.own)
    }

    fn expire(&self, state: &mut Self::State, turn: &mut Turn<'_>) {
        state.understudy.get_mut().take_if(|understudy| understudy.ahead_by.is_some());
        if let Some(understudy) = state.understudy.get_mut() {
            turn.aside(turn.moment, turn.letter, |turn| self.body.expire(&mut understudy.state, turn));
        }
        self.advance(state, turn, |own, turn| self.body.expire(own, turn));
    }

    fn warm(&self, state: &Self::State, log: &Log, records: Range<usize>) {
        self.body.warm(&state.own, log, records);
    }

    fn bytes(&self, state: &Self::State) -> usize {
        self.body.bytes(&state.own) * (1 + usize::from(self.keeps_understudy))
    }

    fn trace(&self, state: &Self::State, hold: &mut dyn FnMut(Atom)) {
        self.body.trace(&state.own, hold);
        let understudy = state.understudy.take().inspect(|understudy| {
            self.body.trace(&understudy.state, hold);
            understudy.ahead_by.iter().flat_map(|(_, arguments, _)| arguments).copied().for_each(&mut *hold);
        });
        state.understudy.set(understudy);
    }
}
