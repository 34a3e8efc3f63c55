//! Machines and patterns as plain graphs, and what can still become of a slice in each of their states.

use language::formula::{Formula, Regex, Term};
use language::property::{Machine, Property, Role, StateId, Target, Transition};
use smallvec::{SmallVec, smallvec};

use super::graph::{Graph, Move, Next, Outcome, Source, out_of_model};
use super::regex::Dfa;
use super::search::spread_backwards;
use crate::Refused;
use crate::alphabet::{Letter, Letters};
use crate::body::Cause;
use crate::refusal::Budget;

/// Starts in state 0. Its last two states are `ok` and `error`.
pub struct Control {
    /// By state and letter. There are several where guards decide.
    pub moves: Vec<Vec<SmallVec<[Move; 1]>>>,
    pub endings: Vec<Option<Cause>>,
    /// For each state, what to say once it can no longer succeed; empty if the body waits until it does fail.
    dooms: Vec<Cause>,
}

impl Control {
    pub fn of_machine(
        machine: &Machine,
        property: &Property,
        letters: &Letters,
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let failed = machine.states.len() + 1;
        budget.spend(machine.states.iter().map(|state| (1 + state.transitions.len() / 4) * letters.len()).sum())?;
        let states = || (0..).map(StateId).zip(&machine.states);
        let moves = states().map(|(id, state)| {
            let can_be_undefined = Vec::from_iter(state.transitions.iter().map(|own| can_be_undefined(own, property)));
            let on_letter = |letter| {
                let mut moves = SmallVec::new();
                for (index, transition) in state.transitions.iter().enumerate() {
                    if letters.patterns(letter).contains(&transition.pattern) {
                        if can_be_undefined[index] {
                            moves.push(Move { target: failed, cause: Some(Cause::Undefined(id, index)) });
                        }
                        moves.push(Self::arrival(machine, id, index));
                        if transition.guard.is_none() {
                            return moves;
                        }
                    }
                }
                let cause = (!state.skips).then_some(Cause::Unexpected(id));
                moves.push(Move { target: if state.skips { id.0 } else { failed }, cause });
                moves
            };
            letters.all().map(on_letter).collect()
        });
        let endings = states().map(|(id, state)| state.is_pending.then_some(Cause::Pending(id)));
        Ok(Self::new(moves.collect(), endings.collect(), states().map(|(id, _)| Cause::Doomed(id)).collect(), letters))
    }

    /// Where a transition of a machine's state leads, once it is taken.
    pub fn arrival(machine: &Machine, state: StateId, transition: usize) -> Move {
        let ok = machine.states.len();
        match machine.states[state.0].transitions[transition].target {
            Target::State(StateId(target)) => Move { target, cause: None },
            Target::Ok => Move { target: ok, cause: None },
            Target::Error(_) => Move { target: ok + 1, cause: Some(Cause::Error(state, transition)) },
        }
    }

    /// `match R`, or else `never R`.
    pub fn of_regex(
        regex: &Regex,
        is_wanted: bool,
        letters: &Letters,
        expected: &[Letter],
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let anywhere = Regex::Sequence(vec![Regex::Repeat(Box::new(Regex::Any), 0, None), regex.clone()]);
        let dfa = Dfa::new(if is_wanted { regex } else { &anywhere }, letters, expected, budget)?;
        let arrival =
            |target| smallvec![Move { target, cause: (!is_wanted && dfa.accepts[target]).then_some(Cause::Matched) }];
        let moves =
            (0..dfa.accepts.len()).map(|state| letters.all().map(|letter| arrival(dfa.next(state, letter))).collect());
        let endings = dfa.accepts.iter().map(|&accepts| (is_wanted && !accepts).then_some(Cause::Incomplete));
        let dooms = vec![Cause::Mismatch; if is_wanted { dfa.accepts.len() } else { 0 }];
        Ok(Self::new(moves.collect(), endings.collect(), dooms, letters))
    }

    fn new(
        mut moves: Vec<Vec<SmallVec<[Move; 1]>>>,
        mut endings: Vec<Option<Cause>>,
        dooms: Vec<Cause>,
        letters: &Letters,
    ) -> Self {
        for ending in [None, Some(Cause::Refuted)] {
            moves.push(vec![smallvec![Move { target: moves.len(), cause: None }]; letters.len()]);
            endings.push(ending);
        }
        Self { moves, endings, dooms }
    }

    /// The same, but a slice that fails is not checked further.
    pub fn with_final_failures(mut self) -> Self {
        let failed = self.failed();
        self.moves.iter_mut().flatten().flatten().filter(|own| own.cause.is_some()).for_each(|own| own.target = failed);
        self
    }

    pub fn ok(&self) -> usize {
        self.moves.len() - 2
    }

    pub fn failed(&self) -> usize {
        self.moves.len() - 1
    }

    /// How a slice in this state can end, `shutdown` included.
    pub fn ends(&self, state: usize, letters: &Letters) -> SmallVec<[Option<Cause>; 1]> {
        match letters.shutdown {
            Some(letter) => {
                self.moves[state][letter.0].iter().map(|last| last.cause.or(self.endings[last.target])).collect()
            }
            None => smallvec![self.endings[state]],
        }
    }
}

/// Whether a transition may read a free variable that is unbound, or assign something that has no value.
fn can_be_undefined(transition: &Transition, property: &Property) -> bool {
    let mut terms = transition.actions.iter().map(|(_, term)| term);
    terms.any(|term| matches!(term, Term::Arithmetic(..) | Term::Call(..)))
        || reads_earlier_value(transition, property, |role| *role == Role::Free)
}

/// Whether a transition reads a variable of such a role that its own pattern does not bind.
pub fn reads_earlier_value(transition: &Transition, property: &Property, has_role: fn(&Role) -> bool) -> bool {
    let bound = Vec::from_iter(property.alphabet[transition.pattern.0].variables());
    let reads_other =
        |term: &Term| term.variables().iter().any(|id| has_role(&property.variables[id.0].role) && !bound.contains(id));
    let compares_other =
        |part: &Formula| matches!(part, Formula::Compare(_, left, right) if reads_other(left) || reads_other(right));
    let terms =
        || transition.actions.iter().map(|(_, term)| term).chain(transition.emits.iter().flat_map(|it| &it.arguments));
    terms().any(reads_other)
        || terms().flat_map(Term::formulas).chain(&transition.guard).any(|condition| condition.any(&compares_other))
}

/// For each state of a control and node of an assumption, whether some continuation leads to each result.
#[derive(Clone, Debug, PartialEq)]
pub struct Prospects {
    can_be_assumed: Vec<bool>,
    can_hold: Vec<bool>,
    can_fail: Vec<bool>,
}

impl Prospects {
    pub fn new(
        control: &Control,
        assumption: &Graph,
        letters: &Letters,
        expected: &[Letter],
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let (states, nodes) = (control.moves.len(), assumption.nodes.len());
        budget.spend(states * nodes * expected.len() / 4)?;
        let expected = || expected.iter().filter(|&&letter| !letters.is_lifecycle(letter));
        let assumed_after = |node: usize, letter: &Letter| assumption.nodes[node].moves[letter.0].target;
        let mut can_be_assumed: Vec<_> = (0..nodes).map(|node| assumption.accepts(node)).collect();
        let steps = (0..nodes).flat_map(|node| expected().map(move |letter| (node, assumed_after(node, letter))));
        spread_backwards(&mut can_be_assumed, steps);

        let (mut can_hold, mut can_fail, mut edges) =
            (vec![false; states * nodes], vec![false; states * nodes], Vec::new());
        for (state, node) in (0..states).flat_map(|state| (0..nodes).map(move |node| (state, node))) {
            let from = state * nodes + node;
            for ending in control.ends(state, letters).into_iter().filter(|_| assumption.accepts(node)) {
                (if ending.is_none() { &mut can_hold } else { &mut can_fail })[from] = true;
            }
            for letter in expected().filter(|letter| can_be_assumed[assumed_after(node, letter)]) {
                for own in &control.moves[state][letter.0] {
                    can_fail[from] |= own.cause.is_some();
                    edges.push((from, own.target * nodes + assumed_after(node, letter)));
                }
            }
        }
        spread_backwards(&mut can_hold, edges.iter().copied());
        spread_backwards(&mut can_fail, edges.into_iter());
        Ok(Self { can_be_assumed, can_hold, can_fail })
    }

    pub fn settles_like(&self, other: &Self) -> bool {
        self.can_be_assumed == other.can_be_assumed
            && self.can_hold == other.can_hold
            && self.can_fail == other.can_fail
    }

    /// What a move comes to, once the assumption is in this node.
    #[inline]
    pub fn arrive(&self, control: &Control, Move { target, cause }: Move, node: usize) -> Outcome<(usize, usize)> {
        let at = target * self.can_be_assumed.len() + node;
        match control.dooms.get(target) {
            _ if !self.can_be_assumed[node] => out_of_model(),
            _ if target == control.failed() => (Next::Failed, cause),
            Some(&doom) if !self.can_hold[at] => (Next::Failed, Some(doom)),
            _ if !self.can_fail[at] => (Next::Holds, cause),
            _ => (Next::Open((target, node)), cause),
        }
    }
}

/// A control with no guards.
pub struct Certain<'a> {
    pub control: &'a Control,
    pub assumption: &'a Graph,
    pub prospects: Prospects,
    pub letters: &'a Letters,
}

impl Source for Certain<'_> {
    type State = (usize, usize);

    fn start(&mut self, _: &mut Budget) -> Result<Outcome<Self::State>, Refused> {
        let first =
            self.letters.startup.map_or(Move { target: 0, cause: None }, |letter| self.control.moves[0][letter.0][0]);
        Ok(self.prospects.arrive(self.control, first, self.assumption.start.target))
    }

    fn step(
        &mut self,
        &(state, node): &Self::State,
        letter: Letter,
        _: &mut Budget,
    ) -> Result<Outcome<Self::State>, Refused> {
        let node = self.assumption.nodes[node].moves[letter.0].target;
        Ok(self.prospects.arrive(self.control, self.control.moves[state][letter.0][0], node))
    }

    fn ending(&mut self, &(state, node): &Self::State, _: &mut Budget) -> Result<Option<Cause>, Refused> {
        Ok(if self.assumption.accepts(node) {
            self.control.ends(state, self.letters)[0]
        } else {
            Some(Cause::OutOfModel)
        })
    }
}
