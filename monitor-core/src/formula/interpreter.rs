//! A formula, made ready to be interpreted.

use super::lowering::Lowering;
use super::nodes::{Node, NodeId, Nodes};
use super::plans::Plans;
use super::program::Program;
use crate::Refused;
use crate::alphabet::{Alphabet, Matcher, topic};
use crate::atom::Atoms;
use crate::automaton::Graph;
use crate::scope::Scope;
use crate::table::Topics;
use language::formula::{Formula, Interval};
use language::property::{Property, Quantifier, Semantics, VariableId};

pub struct Interpreter {
    pub program: Program,
    pub(super) plans: Plans,
    /// The formula, without any `always` among its first `forall`s.
    pub root: NodeId,
    /// Whether there was one, so that the root must hold at every event; and whether that goes on after a violation.
    pub(super) repeats: bool,
    pub(super) keeps_checking: bool,
    pub(super) outer: Vec<VariableId>,
    /// Whether the root is checked only for the assignments that the latest events have stirred.
    pub(super) is_incremental: bool,
    /// How many events to keep, and how many arguments of each.
    pub(super) history: (usize, usize),
    pub(super) is_sliced: bool,
    /// The events that can change a slice that has no obligations, and one that has some.
    pub(super) interests: [Topics; 2],
    pub(super) semantics: Semantics,
    pub(super) assumption: Option<Graph>,
    /// For how many nanoseconds a repeated root is not required, since it may look back into an unknown past.
    pub warm_up: Option<i64>,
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
            warm_up: None,
        })
    }

    /// Whether each violation needs the whole history of its slice to be kept.
    pub fn keeps_history(&self) -> bool {
        self.history.0 == usize::MAX
    }
}
