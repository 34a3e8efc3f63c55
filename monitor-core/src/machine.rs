//! The engine for machines with guards or variables.

use language::property::{Machine, Message, PatternId, Piece, Property, Role, StateId, Target, Transition, VariableId};
use language::reaction::Reaction;
use language::spec::EventId;
use smallvec::SmallVec;

use crate::alphabet::{Alphabet, Kinds, Letter, Letters};
use crate::atom::{Atom, Atoms};
use crate::automaton::binding::{self, Exit};
use crate::automaton::{
    Control, Graph, HOLDS, Move, Next, OUT_OF_MODEL, Prospects, assumption_graph, reads_earlier_value,
};
use crate::body::{Body, Cause, Failure, Turn};
use crate::derivation::Emitted;
use crate::formula::{Evaluator, Expression, Lowering, NodeId, Nodes, Program};
use crate::refusal::Budget;
use crate::scope::Scope;
use crate::shedding::spilled;
use crate::table::{Mask, Topics};
use crate::{Refused, Verdict};

pub struct Rule {
    /// By position, the arguments that go into variables.
    binds: Vec<(usize, VariableId)>,
    pub guard: Option<NodeId>,
    pub actions: Vec<(VariableId, Expression)>,
    emits: Vec<(EventId, Vec<Expression>)>,
    pub arrival: Move,
}

pub struct GuardedMachine {
    /// The index of its property.
    pub property: usize,
    pub program: Program,
    /// By state.
    pub rules: Vec<Vec<Rule>>,
    /// By state and letter, the rules that may apply.
    pub candidates: Vec<Vec<Vec<usize>>>,
    /// The variables that each slice has its own of, with their first values.
    pub locals: Vec<(VariableId, Atom)>,
    is_global: Vec<bool>,
    /// Whether a transition or a message can use a value that an earlier transition has left.
    pub remembers_values: bool,
    pub control: Control,
    assumption: Graph,
    /// The first are for every kind of slice. There are more only if some kind is settled earlier.
    pub prospects: Vec<Prospects>,
    pub kinds: Option<Kinds>,
    pub interests: Vec<Topics>,
    has_startup: bool,
    unbound_at_failure: Mask,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    control: u32,
    assumed: u32,
    prospects: u16,
    /// It is final, but a slice that is `True` goes on stepping, since it may still change a global variable.
    verdict: Option<Verdict>,
    values: SmallVec<[Atom; 2]>,
}

impl GuardedMachine {
    pub fn new(
        machine: &Machine,
        property: &Property,
        (alphabet, letters, kinds): (&Alphabet, &Letters, Kinds),
        atoms: &mut Atoms,
        scope: &mut Scope,
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let (mut nodes, mut locals) = (Nodes::default(), Vec::new());
        for (id, variable) in (0..).map(VariableId).zip(&property.variables) {
            match &variable.role {
                Role::Free => locals.push((id, Atom::UNBOUND)),
                Role::Local(first) => locals.push((id, atoms.of_literal(first))),
                Role::Global(first) => scope.set(id, atoms.of_literal(first)),
                Role::Quantified | Role::Bound | Role::Let | Role::Part => {}
            }
        }
        let control = Control::of_machine(machine, property, letters, budget)?;
        let mut lowering = Lowering { nodes: &mut nodes, atoms, alphabet: None };
        let mut rule = |state, (index, transition): (usize, &Transition)| {
            let variables = alphabet.matchers[transition.pattern.0].variables.iter().copied();
            Rule {
                binds: variables
                    .filter(|(_, variable)| property.variables[variable.0].role != Role::Quantified)
                    .collect(),
                guard: transition.guard.as_ref().map(|guard| lowering.formula(guard)),
                actions: transition.actions.iter().map(|(variable, term)| (*variable, lowering.term(term))).collect(),
                emits: (transition.emits.iter())
                    .map(|emit| (emit.event, emit.arguments.iter().map(|term| lowering.term(term)).collect()))
                    .collect(),
                arrival: Control::arrival(machine, StateId(state), index),
            }
        };
        let states = || machine.states.iter().enumerate();
        let rules = states()
            .map(|(id, state)| state.transitions.iter().enumerate().map(|own| rule(id, own)).collect())
            .collect();
        let candidates = states().map(|(_, state)| {
            let applies = |letter, index: &usize| letters.patterns(letter).contains(&state.transitions[*index].pattern);
            letters
                .all()
                .map(|letter| (0..state.transitions.len()).filter(|index| applies(letter, index)).collect())
                .collect()
        });
        let assumption = assumption_graph(property.assumption.as_ref(), letters, &kinds.any, budget)?;
        let mut prospects = vec![Prospects::new(&control, &assumption, letters, &kinds.any, budget)?];
        let by_kind =
            kinds.each.iter().map(|(_, expected)| Prospects::new(&control, &assumption, letters, expected, budget));
        let by_kind = match by_kind.collect::<Result<Vec<_>, _>>() {
            // How a property is judged must not depend on the others.
            Err(Refused::StatesInAll) => return Err(Refused::StatesInAll),
            by_kind => by_kind.unwrap_or_default(),
        };
        let kinds = by_kind.iter().any(|own| !own.settles_like(&prospects[0])).then_some(kinds);
        prospects.extend(by_kind);
        let mut machine = Self {
            property: 0,
            program: Program::of_conditions(&nodes, property, alphabet)?,
            rules,
            candidates: candidates.collect(),
            locals,
            is_global: property.variables.iter().map(|variable| matches!(variable.role, Role::Global(_))).collect(),
            remembers_values: (machine.states.iter().flat_map(|state| &state.transitions))
                .any(|own| reads_earlier_value(own, property, |role| !matches!(role, Role::Quantified | Role::Let)))
                || shows_earlier_value(machine, property),
            control,
            assumption,
            prospects,
            kinds,
            interests: Vec::new(),
            has_startup: letters.startup.is_some(),
            unbound_at_failure: Mask::MAX,
        };
        machine.study(letters, property);
        Ok(machine)
    }

    /// Finds which events each state cares about, and what a failing slice may lack.
    fn study(&mut self, letters: &Letters, property: &Property) {
        let has_assumption = property.assumption.is_some();
        // The pattern of an aggregate that all slices share would otherwise have its events visit each of them.
        let is_needless = |id: &PatternId| !property.lets.is_empty() && self.program.alphabet.matchers[id.0].mask == 0;
        let mut exits = Vec::new();
        for (state, moves) in self.control.moves.iter().enumerate() {
            let has_data = |letter: Letter| {
                let candidates = self.candidates.get(state).map_or(&[][..], |by_letter| &by_letter[letter.0]);
                let mut rules = candidates.iter().map(|&index| &self.rules[state][index]);
                rules.any(|rule| {
                    rule.guard.is_some() || !rule.binds.is_empty() || !rule.actions.is_empty() || !rule.emits.is_empty()
                })
            };
            let stays = [Move { target: state, cause: None }];
            let reactions = || {
                letters.all().filter(|&letter| {
                    has_assumption || letters.is_lifecycle(letter) || has_data(letter) || moves[letter.0][..] != stays
                })
            };
            self.interests.push(letters.topics_avoiding(reactions(), is_needless));
            let mut own = vec![Exit {
                binds: 0,
                target: state,
                can_fail: state < self.control.ok() && self.control.endings[state].is_some(),
            }];
            for letter in reactions() {
                let binds = self.program.alphabet.mask_of(letters.patterns(letter));
                own.extend(moves[letter.0].iter().map(|way| Exit {
                    binds,
                    target: way.target,
                    can_fail: way.cause.is_some() || has_data(letter),
                }));
            }
            exits.push(own);
        }
        if !has_assumption {
            self.unbound_at_failure = binding::unbound_at_failure(0, &exits);
        }
    }

    /// Takes the first transition that applies.
    #[inline]
    fn choose(&self, state: &mut State, turn: &mut Turn<'_>) -> Move {
        let (at, letter, may_write_globals) = (state.control as usize, turn.letter, turn.may_write_globals);
        let mut evaluator = Evaluator::new(&self.program, turn);
        for &index in &self.candidates[at][letter.0] {
            let rule = &self.rules[at][index];
            self.enter(rule, &state.values, &mut evaluator);
            if !rule.guard.is_none_or(|guard| evaluator.holds(guard)) && !evaluator.has_read_unbound {
                continue;
            }
            let is_defined = rule.actions.iter().all(|(variable, expression)| {
                let value = evaluator.value(expression).filter(|_| !evaluator.has_read_unbound);
                let is_allowed = may_write_globals || !self.is_global[variable.0];
                value
                    .inspect(|&value| {
                        if is_allowed {
                            evaluator.scope.set(*variable, value)
                        }
                    })
                    .is_some()
            });
            let is_defined = is_defined
                && (evaluator.has_read_unbound || Emitted::raise(&rule.emits, self.property, &mut evaluator));
            self.locals
                .iter()
                .zip(&mut state.values)
                .for_each(|(&(variable, _), value)| *value = evaluator.scope.get(variable));
            return match is_defined && !evaluator.has_read_unbound {
                true => rule.arrival,
                false => Move { target: self.control.failed(), cause: Some(Cause::Undefined(StateId(at), index)) },
            };
        }
        self.without_transition(at, letter)
    }

    /// Puts a slice's own variables in scope, and then what a transition's pattern binds.
    #[inline]
    pub fn enter(&self, rule: &Rule, values: &[Atom], evaluator: &mut Evaluator<'_>) {
        self.locals.iter().zip(values).for_each(|(&(variable, _), &value)| evaluator.scope.set(variable, value));
        for &(position, variable) in &rule.binds {
            evaluator.scope.set(variable, evaluator.moment.arguments[position]);
        }
    }

    pub fn globals(&self) -> impl Iterator<Item = VariableId> {
        (0..self.is_global.len()).filter(|&index| self.is_global[index]).map(VariableId)
    }

    /// The move when no transition applies.
    #[inline]
    pub fn without_transition(&self, at: usize, letter: Letter) -> Move {
        // Without an unguarded transition, the last way out is that of no transition.
        let way = self.control.moves[at][letter.0].last().copied().expect("every letter has a move");
        match way.cause {
            Some(Cause::Unexpected(id)) if !self.candidates[at][letter.0].is_empty() => {
                Move { cause: Some(Cause::Declined(id)), ..way }
            }
            _ => way,
        }
    }

    #[inline]
    fn arrive(&self, state: &mut State, way: Move, node: usize, turn: &mut Turn<'_>) {
        if state.verdict == Some(Verdict::True) {
            // It can fail only by breaking the assumption, which comes too late now.
            return state.control = way.target as u32;
        }
        let (next, cause) = match turn.moment.event {
            EventId::SHUTDOWN if !self.assumption.accepts(node) => (Next::OutOfModel, Some(Cause::OutOfModel)),
            EventId::SHUTDOWN if way.cause.is_none() => (Next::Open((way.target, node)), None),
            _ => self.prospects[usize::from(state.prospects)].arrive(&self.control, way, node),
        };
        cause.into_iter().for_each(|cause| self.fail(cause, state, turn));
        (state.control, state.assumed) = (way.target as u32, if next == Next::Holds { HOLDS } else { node } as u32);
        let (verdict, control) = match next {
            Next::Open(_) => return state.verdict = None,
            Next::Holds if way.target != self.control.ok() => return state.verdict = Some(Verdict::True),
            Next::Holds => (Verdict::True, self.control.ok()),
            Next::Failed => (Verdict::False, self.control.failed()),
            Next::OutOfModel => (Verdict::OutOfModel, self.control.failed()),
        };
        *state = State { control: control as u32, verdict: Some(verdict), ..State::default() };
    }

    #[cold]
    fn fail(&self, cause: Cause, state: &State, turn: &mut Turn<'_>) {
        let locals = self.locals.iter().zip(&state.values).map(|(&(variable, _), &value)| (variable, value));
        let values = locals.chain(self.globals().map(|variable| (variable, turn.scope.get(variable)))).collect();
        turn.failures.push(Failure { cause, values, since: None });
    }

    fn is_over(&self, state: &State) -> bool {
        state.control as usize >= self.control.ok()
    }

    fn ending(&self, state: &State) -> Option<Cause> {
        match self.assumption.accepts(state.assumed as usize) {
            _ if state.verdict.is_some() || self.is_over(state) => None,
            true => self.control.endings[state.control as usize],
            false => Some(Cause::OutOfModel),
        }
    }
}

/// Whether a message has a variable that is not quantified, and that the failing transition may not have bound.
fn shows_earlier_value(machine: &Machine, property: &Property) -> bool {
    let shows = |message: &Option<Message>, bound: &[VariableId]| {
        let is_earlier = |id: &VariableId| {
            !matches!(property.variables[id.0].role, Role::Quantified | Role::Let) && !bound.contains(id)
        };
        message
            .iter()
            .flat_map(|message| &message.0)
            .any(|piece| matches!(piece, Piece::Variable(id) if is_earlier(id)))
    };
    let on_error = |own: &Transition| {
        let bound = Vec::from_iter(property.alphabet[own.pattern.0].variables());
        matches!(&own.target, Target::Error(message) if shows(message, &bound))
    };
    let is_in_command = |reaction: &Reaction| {
        matches!(reaction, Reaction::Run(_)) && property.variables.len() > property.quantifiers.len()
    };
    shows(&property.report, &[])
        || property.reactions.on_violation.iter().any(is_in_command)
        || machine.states.iter().any(|state| shows(&state.message, &[]) || state.transitions.iter().any(on_error))
}

impl Body for GuardedMachine {
    type State = State;

    fn unbound_at_failure(&self) -> Mask {
        self.unbound_at_failure
    }

    fn begin(&self, state: &mut State, turn: &mut Turn<'_>) {
        turn.load();
        state.values = self.locals.iter().map(|&(_, first)| first).collect();
        state.prospects =
            self.kinds.as_ref().and_then(|kinds| kinds.of_slice(turn.scope)).map_or(0, |kind| kind as u16 + 1);
        state.assumed = self.assumption.start.target as u32;
        if !self.has_startup {
            self.arrive(state, Move { target: 0, cause: None }, self.assumption.start.target, turn);
        }
    }

    #[inline]
    fn step(&self, state: &mut State, turn: &mut Turn<'_>) -> bool {
        if self.is_over(state) {
            return false;
        }
        turn.load();
        let (before, values) = (state.control, state.values.clone());
        let way = self.choose(state, turn);
        let has_changed = way.target != before as usize || state.values != values;
        self.arrive(state, way, self.assumption.nodes[state.assumed as usize].moves[turn.letter.0].target, turn);
        has_changed
    }

    fn can_fail_on(&self, letter: Letter) -> bool {
        let nodes = || (0..self.assumption.nodes.len()).filter(|&node| node != OUT_OF_MODEL);
        let fails = |way: &Move, prospects: &Prospects| {
            nodes().any(|node| prospects.arrive(&self.control, *way, node).1.is_some_and(Cause::is_fault))
        };
        let mut ways = self.control.moves.iter().flat_map(|moves| &moves[letter.0]);
        ways.any(|way| self.prospects.iter().any(|prospects| fails(way, prospects)))
    }

    fn can_succeed_on(&self, letter: Letter) -> bool {
        let ok = self.control.ok();
        self.control.moves[..ok].iter().flat_map(|moves| &moves[letter.0]).any(|way| way.target == ok)
    }

    fn has_succeeded(&self, state: &State) -> bool {
        state.control as usize == self.control.ok()
    }

    fn end(&self, state: &State, turn: &mut Turn<'_>) {
        self.ending(state).into_iter().for_each(|cause| self.fail(cause, state, turn));
    }

    fn verdict(&self, state: &State) -> Verdict {
        let would_fail = self.ending(state).is_some_and(|cause| cause != Cause::OutOfModel);
        state.verdict.unwrap_or(if would_fail { Verdict::PresumablyFalse } else { Verdict::PresumablyTrue })
    }

    #[inline]
    fn interests(&self, state: &State) -> Topics {
        if self.is_over(state) { 0 } else { self.interests[state.control as usize] }
    }

    fn bytes(&self, state: &State) -> usize {
        spilled(&state.values)
    }

    fn trace(&self, state: &State, hold: &mut dyn FnMut(Atom)) {
        state.values.iter().copied().for_each(hold);
    }
}
