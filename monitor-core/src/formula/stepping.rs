//! What one slice of an interpreted formula remembers, and what events and time do to it.

use std::ops::Range;

use super::Interpreter;
use super::evaluate::Evaluator;
use super::history::{Assignment, History};
use super::memory::Memories;
use super::pool::Obligation;
use super::pool::Pool;
use super::residual::{Residual, Stage};
use super::round::Round;
use crate::atom::Atom;
use crate::automaton::{FAILED, Graph};
use crate::body::{Body, Cause, Failure, Turn};
use crate::log::Log;
use crate::table::{Mask, Topics};
use crate::{Time, Verdict};
use language::property::Semantics;
use language::spec::EventId;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Status {
    #[default]
    Open,
    /// It is open, and the root failed or was not required at the last event.
    Failing,
    Settled(Verdict),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    status: Status,
    assumed: u32,
    memories: Box<Memories>,
    pool: Pool,
    history: Option<Box<History>>,
}

impl Interpreter {
    /// Runs a round, and returns the failures that it has found.
    #[inline]
    fn round(
        &self,
        state: &mut State,
        turn: &mut Turn<'_>,
        cause: Cause,
        work: impl FnOnce(&mut Round<'_, '_>),
    ) -> Vec<Failure> {
        let mut failures = Vec::new();
        turn.load();
        let mut evaluator =
            Evaluator { plans: &self.plans, memories: &mut state.memories, ..Evaluator::new(&self.program, turn) };
        evaluator.forced = self.plans.forced_at(evaluator.moment.event);
        evaluator.history = state.history.as_deref().unwrap_or(evaluator.history);
        work(&mut Round {
            interpreter: self,
            evaluator: &mut evaluator,
            pool: &mut state.pool,
            failures: &mut failures,
            cause,
        });
        failures
    }

    #[inline]
    fn conclude(&self, state: &mut State, turn: &mut Turn<'_>, failures: Vec<Failure>) {
        if !failures.is_empty() && !self.keeps_checking {
            settle(state, Verdict::False);
        } else if !self.repeats && state.pool.len() == 0 {
            settle(state, Verdict::True);
        }
        if !failures.is_empty() {
            report_distinct(failures, turn);
        }
    }

    /// Steps the assumption, if there is one, and returns whether it can still hold.
    #[inline]
    fn assume(&self, state: &mut State, turn: &mut Turn<'_>, node: impl FnOnce(&Graph) -> usize) -> bool {
        let Some(assumption) = &self.assumption else { return true };
        let node = node(assumption);
        state.assumed = node as u32;
        let is_broken = node == FAILED || turn.moment.event == EventId::SHUTDOWN && !assumption.accepts(node);
        if is_broken {
            settle(state, Verdict::OutOfModel);
            turn.fail(Cause::OutOfModel);
        }
        !is_broken
    }

    /// The obligations that fail if the slice ends here.
    fn unfulfilled<'s>(&self, state: &'s State) -> impl Iterator<Item = &'s Obligation> {
        let semantics = self.semantics;
        state.pool.iter().filter(move |obligation| match semantics {
            Semantics::Weak | Semantics::Ltl3 => false,
            Semantics::Strong => true,
            _ => !obligation.residual.holds_at_end(),
        })
    }

    fn ends_out_of_model(&self, state: &State) -> bool {
        self.assumption.as_ref().is_some_and(|assumption| !assumption.accepts(state.assumed as usize))
            && matches!(self.semantics, Semantics::Anticipatory | Semantics::Fltl | Semantics::Fltl4)
    }
}

fn settle(state: &mut State, verdict: Verdict) {
    *state = State { status: Status::Settled(verdict), ..State::default() };
}

fn report_distinct(mut failures: Vec<Failure>, turn: &mut Turn<'_>) {
    let mut seen = foldhash::HashSet::default();
    failures.retain(|failure| seen.insert(failure.values.clone()));
    turn.failures.append(&mut failures);
}

impl Body for Interpreter {
    type State = State;

    fn is_first_order(&self) -> bool {
        !self.outer.is_empty()
    }

    fn unbound_at_failure(&self) -> Mask {
        let matchers = &self.program.alphabet.matchers;
        let holds_when_empty = self.repeats || self.program.when_empty[self.root.0] == Some(true);
        match holds_when_empty && self.assumption.is_none() && self.semantics != Semantics::Strong {
            true => matchers.iter().fold(0, |unbound, matcher| unbound | !matcher.mask),
            false => Mask::MAX,
        }
    }

    fn begin(&self, state: &mut State, turn: &mut Turn<'_>) {
        state.memories = self.plans.memories();
        state.history = self.history.map(|_| Box::default());
        if self.assume(state, turn, |assumption| assumption.start.target) && !self.repeats {
            turn.load();
            let mut evaluator = Evaluator { known: &self.program.when_empty, ..Evaluator::new(&self.program, turn) };
            let residual = Residual::next(self.root, Stage::Start, !evaluator.holds(self.root));
            let first = Obligation { values: Assignment::new(), residual, deadline: None, since: None };
            state.pool.add(first, |_| unreachable!("one is few"));
        }
    }

    #[inline]
    fn step(&self, state: &mut State, turn: &mut Turn<'_>) -> bool {
        let (node, letter, status) = (state.assumed as usize, turn.letter, state.status);
        if matches!(status, Status::Settled(_))
            || !self.assume(state, turn, |graph| graph.nodes[node].moves[letter.0].target)
        {
            return false;
        }
        if let Some((history, (most, parameters))) = state.history.as_mut().zip(self.history) {
            history.push(turn.moment, parameters, most);
        }
        let is_early = self.warm_up.is_some_and(|wait| turn.moment.time.0 <= turn.scope.begun.0.saturating_add(wait));
        let (mut writes, mut culprit) = (std::mem::take(&mut turn.world.spare_writes), None);
        let failures = self.round(state, turn, Cause::Refuted, |round| {
            round.evaluator.gather(&mut writes);
            if round.pool.len() > 0 {
                let mut woken = std::mem::take(&mut round.evaluator.world.spare_obligations);
                round.pool.take_woken(&round.evaluator.moment, &self.program.alphabet, &mut woken);
                woken.drain(..).for_each(|obligation| round.carry_on(obligation, Evaluator::advance));
                round.evaluator.world.spare_obligations = woken;
            }
            let is_required = self.repeats && !is_early && round.evaluator.known[self.root.0] != Some(true);
            let [before, after] = &self.checks;
            let has_failed = is_required && round.check(before, &writes, status == Status::Open, &mut culprit);
            round.evaluator.commit(&writes);
            if is_required && !has_failed && !after.is_empty() {
                round.check(after, &writes, status == Status::Open, &mut culprit);
            }
        });
        if let Some(history) = &mut state.history {
            history.culprit = culprit;
            history.changed.clear();
            let watched = writes.iter().filter(|write| self.plans.all[write.plan].is_watched);
            history.changed.extend(watched.map(|write| (write.plan, write.key.clone(), write.fills())));
            state.status =
                if !self.is_sliced && (is_early || !failures.is_empty()) { Status::Failing } else { Status::Open };
        }
        writes.clear();
        turn.world.spare_writes = writes;
        self.conclude(state, turn, failures);
        true
    }

    fn end(&self, state: &State, turn: &mut Turn<'_>) {
        if matches!(state.status, Status::Settled(_)) {
            return;
        } else if self.ends_out_of_model(state) {
            return turn.fail(Cause::OutOfModel);
        }
        let failure = |own: &Obligation| {
            let values = own.values.iter().copied().filter(|(variable, _)| self.outer.contains(variable)).collect();
            Failure { cause: Cause::Unfulfilled, values, since: own.since }
        };
        match Vec::from_iter(self.unfulfilled(state).map(failure)) {
            none if none.is_empty() && self.semantics == Semantics::Strong => turn.fail(Cause::Unfulfilled),
            failures => report_distinct(failures, turn),
        }
    }

    fn verdict(&self, state: &State) -> Verdict {
        let would_fail = || self.semantics == Semantics::Strong || self.unfulfilled(state).next().is_some();
        match state.status {
            Status::Settled(verdict) => verdict,
            _ if !self.ends_out_of_model(state) && would_fail() => Verdict::PresumablyFalse,
            _ => Verdict::PresumablyTrue,
        }
    }

    #[inline]
    fn interests(&self, state: &State) -> Topics {
        if matches!(state.status, Status::Settled(_)) { 0 } else { self.interests[usize::from(state.pool.len() > 0)] }
    }

    #[inline]
    fn deadline(&self, state: &State) -> Option<Time> {
        let forgetting = self.is_sliced.then(|| self.plans.deadline(&state.memories)).flatten();
        state.pool.deadline().into_iter().chain(forgetting).min()
    }

    fn expire(&self, state: &mut State, turn: &mut Turn<'_>) {
        self.plans.expire(&mut state.memories, turn.moment.time);
        let failures = self.round(state, turn, Cause::Expired, |round| {
            let mut overdue = Vec::new();
            round.pool.take_overdue(round.evaluator.moment.time, &mut overdue);
            overdue.into_iter().for_each(|obligation| round.carry_on(obligation, Evaluator::expire));
        });
        self.conclude(state, turn, failures);
    }

    fn warm(&self, state: &State, log: &Log, records: Range<usize>) {
        self.lookups.warm(&state.memories, log, records);
    }

    fn bytes(&self, state: &State) -> usize {
        let memories: usize = state.memories.iter().map(|memory| memory.bytes()).sum();
        memories + state.pool.bytes() + state.history.as_ref().map_or(0, |history| history.bytes())
    }

    fn trace(&self, state: &State, hold: &mut dyn FnMut(Atom)) {
        state.memories.iter().for_each(|memory| memory.trace(hold));
        state.history.iter().for_each(|history| history.trace(hold));
        for Obligation { values, residual, .. } in state.pool.iter() {
            values.iter().for_each(|&(_, value)| hold(value));
            residual.visit(&mut |part| {
                if let Residual::Cases(cases) = part {
                    cases.open.keys().chain(&cases.closed).copied().for_each(&mut *hold);
                }
            });
        }
    }
}
