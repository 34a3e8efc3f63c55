//! The engine for formulas with quantifiers, comparisons or time bounds.
//!
//! The past is kept in tables that each event updates, and the future as obligations that each event rewrites.

mod cell;
mod evaluate;
mod history;
mod hoisting;
mod lowering;
mod memory;
mod nodes;
mod pool;
mod program;
mod progress;
mod residual;
mod round;

pub use evaluate::Evaluator;
use history::{Assignment, History};
use language::formula::{Formula, Interval};
use language::property::{Property, Quantifier, Semantics, VariableId};
use language::spec::EventId;
pub use lowering::Lowering;
use memory::{Memories, Plans};
pub use nodes::{Expression, Node, NodeId, Nodes};
pub use pool::Obligation;
use pool::Pool;
pub use program::Program;
use residual::{Residual, Stage};
use round::Round;

use crate::alphabet::{Alphabet, Matcher, topic};
use crate::atom::{Atom, Atoms};
use crate::automaton::{FAILED, Graph};
use crate::body::{Body, Cause, Failure, Turn};
use crate::scope::Scope;
use crate::table::{Mask, Topics};
use crate::{Refused, Time, Verdict};

pub struct Interpreter {
    pub program: Program,
    plans: Plans,
    /// The formula, without any `always` among its first `forall`s.
    pub root: NodeId,
    /// Whether there was one, so that the root must hold at every event; and whether that goes on after a violation.
    repeats: bool,
    keeps_checking: bool,
    outer: Vec<VariableId>,
    /// Whether the root is checked only for the assignments that the latest events have stirred.
    is_incremental: bool,
    /// How many events to keep, and how many arguments of each.
    history: (usize, usize),
    is_sliced: bool,
    /// The events that can change a slice that has no obligations, and one that has some.
    interests: [Topics; 2],
    semantics: Semantics,
    assumption: Option<Graph>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Status {
    #[default]
    Open,
    /// It is open, and the root failed at the last event.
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

impl<'a> Evaluator<'a> {
    /// One for formulas that have no past operators.
    #[inline]
    pub fn new(program: &'a Program, turn: &'a mut Turn<'_>) -> Self {
        static NO_PLANS: Plans = Plans::NONE;
        static NO_HISTORY: History = History::EMPTY;
        Self {
            program,
            world: turn.world,
            scope: turn.scope,
            moment: *turn.moment,
            known: program.known_at(turn.moment.event),
            plans: &NO_PLANS,
            memories: &mut [],
            history: &NO_HISTORY,
            replaying: None,
            sleep: None,
            pinned: 0,
            guesses: 0,
            has_read_unbound: false,
        }
    }
}

impl Interpreter {
    pub fn new(
        formula: &Formula,
        property: &Property,
        alphabet: &Alphabet,
        assumption: Option<Graph>,
        atoms: &mut Atoms,
        scope: &mut Scope,
    ) -> Result<Self, Refused> {
        let (outer, mut body, mut repeats, mut nodes) = (formula.outer_variables(), formula, false, Nodes::default());
        while let Formula::Forall(_, inner) | Formula::Always(Interval::ANY, inner) = body {
            repeats |= matches!(body, Formula::Always(..));
            body = inner;
        }
        let body = Lowering { nodes: &mut nodes, atoms, alphabet: Some(&property.alphabet) }.formula(body);
        let root = outer.iter().rfold(body, |inner, &variable| nodes.add(Node::Forall(variable, inner)));
        let program = Program::new(&nodes, property, alphabet)?;
        let (plans, facts) = (Plans::new(&program, root, property, scope)?, program.facts[root.0]);
        let is_sliced = !property.quantifiers.is_empty();
        let is_incremental = repeats
            && !(is_sliced || outer.is_empty() || facts.looks_ahead || facts.is_timed || facts.is_replayed)
            && program.when_blank[root.0].is_none();
        let events = match is_incremental {
            _ if facts.is_replayed => usize::MAX,
            true => plans.history().max(facts.depth + 2),
            false => plans.history(),
        };
        let positions = alphabet.matchers.iter().flat_map(|matcher| {
            matcher
                .constants
                .iter()
                .map(|constant| constant.0)
                .chain(matcher.variables.iter().map(|variable| variable.0))
        });
        let keeps_checking = matches!(formula, Formula::Always(Interval::ANY, _))
            && property.quantifiers.iter().all(|&quantifier| quantifier == Quantifier::Each);
        let interests = [false, true].map(|has_obligations| {
            let is_idle = |matcher: &&Matcher| {
                let known = program.known_at(matcher.event);
                known[root.0] == Some(true) && plans.ignore(known) && (!has_obligations || program.keeps_waiting(known))
            };
            let can_idle = repeats && events == 0 && assumption.is_none();
            alphabet
                .matchers
                .iter()
                .filter(|matcher| !(can_idle && is_idle(matcher)))
                .fold(0, |all, own| all | topic(own.id))
        });
        let (history, semantics) = ((events, positions.max().map_or(0, |last| last + 1)), property.semantics);
        Ok(Self {
            program,
            plans,
            root,
            repeats,
            keeps_checking,
            outer,
            is_incremental,
            history,
            is_sliced,
            interests,
            semantics,
            assumption,
        })
    }

    /// Whether each violation needs the whole history of its slice to be kept.
    pub fn keeps_history(&self) -> bool {
        self.history.0 == usize::MAX
    }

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
        state.history = (self.history.0 > 0).then(Box::default);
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
        if let Some(history) = &mut state.history {
            history.push(turn.moment, self.history.1, self.history.0);
        }
        let failures = self.round(state, turn, Cause::Refuted, |round| {
            if round.pool.len() > 0 {
                let mut woken = std::mem::take(&mut round.evaluator.world.spare_obligations);
                round.pool.take_woken(&round.evaluator.moment, &self.program.alphabet, &mut woken);
                woken.drain(..).for_each(|obligation| round.carry_on(obligation, Evaluator::advance));
                round.evaluator.world.spare_obligations = woken;
            }
            if self.repeats && round.evaluator.known[self.root.0] != Some(true) {
                let (outer, depth) =
                    (self.outer.iter().copied().map(program::bit).sum(), self.program.facts[self.root.0].depth);
                let is_incremental = self.is_incremental && status == Status::Open;
                match is_incremental.then(|| round.evaluator.history.stirred(&self.program, depth, outer)).flatten() {
                    Some(stirred) => stirred.iter().for_each(|assignment| round.require(self.root, assignment)),
                    None => round.require(self.root, &Assignment::new()),
                }
            }
            round.evaluator.remember();
        });
        state.status = if self.is_incremental && !failures.is_empty() { Status::Failing } else { Status::Open };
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
