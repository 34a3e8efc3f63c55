//! A formula, made ready to be interpreted.

use super::lowering::Lowering;
use super::nodes::{Node, NodeId, Nodes};
use super::plans::Plans;
use super::program::{Program, bit};
use super::unfolding::tenses;
use super::warm::Lookups;
use super::watch::Watch;
use crate::Refused;
use crate::alphabet::{Alphabet, Matcher, topic};
use crate::atom::Atoms;
use crate::automaton::Graph;
use crate::refusal::Budget;
use crate::scope::Scope;
use crate::table::Topics;
use language::formula::{Formula, Interval};
use language::property::{Property, Quantifier, Semantics, VariableId};

/// A part of a formula. One with a watch is checked only where it may have turned false.
pub type Check = (NodeId, Option<Watch>);

pub struct Interpreter {
    pub program: Program,
    pub(super) plans: Plans,
    pub(super) lookups: Lookups,
    /// The formula, without any `always` among its first `forall`s.
    pub root: NodeId,
    /// Whether there was one, so that the root must hold at every event; and whether that goes on after a violation.
    pub(super) repeats: bool,
    pub(super) keeps_checking: bool,
    pub(super) outer: Vec<VariableId>,
    /// The parts of a root that repeats: those that need the memories from before an event, and those that need only
    /// what it leaves in them.
    pub(super) checks: [Vec<Check>; 2],
    /// If a slice needs a history: how many events to keep, and how many arguments of each.
    pub(super) history: Option<(usize, usize)>,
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
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let (outer, mut body, mut repeats, mut nodes) = (formula.outer_variables(), formula, false, Nodes::default());
        while let Formula::Forall(_, inner) | Formula::Always(Interval::ANY, inner) = body {
            repeats |= matches!(body, Formula::Always(..));
            body = inner;
        }
        let mut lowering = Lowering { nodes: &mut nodes, atoms, alphabet: Some(&property.alphabet) };
        let (looks_ahead, body) = (body.looks_ahead(), lowering.formula(body));
        property.recursions.iter().zip(tenses(property)).for_each(|(own, tense)| lowering.recursion(own, tense));
        let is_sliced = !property.quantifiers.is_empty();
        let for_all =
            |nodes: &mut Nodes, body| outer.iter().rfold(body, |inner, &id| nodes.add(Node::Forall(id, inner)));
        let root = match nodes[body].clone() {
            // Apart, each may be led to other values by an event.
            Node::Junction(true, parts) if repeats && !is_sliced && !looks_ahead => {
                let parts = parts.into_iter().map(|part| for_all(&mut nodes, part)).collect();
                nodes.add(Node::Junction(true, parts))
            }
            _ => for_all(&mut nodes, body),
        };
        let program = Program::new(&nodes, property, alphabet, budget)?;
        let mut plans = Plans::new(&program, root, property, scope)?;
        let checks = if repeats && !is_sliced { checks(root, &program, &mut plans) } else { vec![(root, None)] };
        let mut reached = program.nodes.iter().zip(program.reached_from([root]));
        let events = match plans.all.iter().any(|plan| plan.is_watched) {
            _ if reached.any(|(node, is_reached)| is_reached && node.is_replayed()) => Some(usize::MAX),
            _ if plans.watches().chain(checks.iter().flat_map(|(_, watch)| watch)).any(Watch::has_patterns) => Some(2),
            is_watched => (is_watched || plans.all.iter().any(|plan| plan.counts_steps)).then_some(0),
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
            let can_idle = repeats && events.is_none() && assumption.is_none();
            alphabet
                .matchers
                .iter()
                .filter(|matcher| !(can_idle && is_idle(matcher)))
                .fold(0, |all, own| all | topic(own.id))
        });
        let (after, before) =
            checks.into_iter().partition(|(_, watch)| watch.as_ref().is_some_and(Watch::is_of_present));
        let history = events.map(|events| (events, positions.max().map_or(0, |last| last + 1)));
        let semantics = property.semantics;
        Ok(Self {
            lookups: Lookups::new(&plans, alphabet),
            program,
            plans,
            root,
            repeats,
            keeps_checking,
            outer,
            checks: [before, after],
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
        self.history.is_some_and(|(events, _)| events == usize::MAX)
    }
}

/// A part that an event leads to its values needs no watch.
fn checks(root: NodeId, program: &Program, plans: &mut Plans) -> Vec<Check> {
    let parts = match &program.nodes[root.0] {
        Node::Junction(true, parts) if !program.facts[root.0].looks_ahead => parts.clone(),
        _ => vec![root],
    };
    let check = |part: NodeId| {
        let (mut body, mut variables) = (part, 0);
        while let Node::Forall(variable, inner) = program.nodes[body.0] {
            (body, variables) = (inner, variables | bit(variable));
        }
        let is_led = program.when_blank[part.0].is_some();
        (part, if is_led { None } else { plans.watch(program, &[(part, [true, false])], variables) })
    };
    parts.into_iter().map(check).collect()
}
