//! What can be said of a property before any event: how it can turn out, and which of its parts are idle.

mod idle;
mod structure;

use std::hash::Hash;

use foldhash::HashSet;
pub use idle::Shadowed;
use language::property::{Body, Machine, Property, Quantifier, StateId};
use language::spec::Spec;

use crate::alphabet::{Alphabet, Letter, Letters};
use crate::atom::Atoms;
use crate::automaton::{self, Control, Graph, Move, Next, Outcome, Prospects, assumption_graph};
use crate::body::Cause;
use crate::formula::{Interpreter, unfolded};
use crate::grammar::{Past, Recogniser};
use crate::refusal::Budget;
use crate::scope::Scope;
use crate::{Refusal, Refused, compile};

/// What can become of a property. A guard, a comparison or a time bound is taken as able to go either way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    /// Whether some trace may violate it.
    pub can_fail: bool,
    /// Whether a slice may end with no violation. If it can do neither, no trace meets its assumption.
    pub can_hold: bool,
    /// Whether a slice may get a definite verdict before the end.
    pub can_settle: bool,
    /// Whether it needs every event of a slice to be kept.
    pub keeps_history: bool,
    /// The states of its machine that no events lead to.
    pub unreachable: Vec<StateId>,
    /// The transitions of its machine that are never the first to apply.
    pub shadowed: Vec<Shadowed>,
}

impl Outlook {
    /// Studies the property at an index. Only [`Monitor::refusals`](crate::Monitor::refusals) tells if it can be checked.
    pub fn of(spec: &Spec, index: usize) -> Result<Self, Refusal> {
        let property = &spec.properties[index];
        if property.is_of_races() {
            return Ok(Self { can_fail: true, can_hold: true, can_settle: true, ..Self::default() });
        }
        let mut outlook = Self::of_body(spec, property).map_err(|refused| refused.of(index, &property.name))?;
        for quantifier in property.quantifiers.iter().rev() {
            match quantifier {
                // It fails if there are no values.
                Quantifier::Some => outlook.can_fail |= outlook.can_hold,
                Quantifier::AtLeast(0) => (outlook.can_fail, outlook.can_hold) = (false, true),
                Quantifier::Each | Quantifier::AtLeast(_) => {}
            }
        }
        Ok(outlook)
    }

    fn of_body(spec: &Spec, property: &Property) -> Result<Self, Refused> {
        if let Body::Rules(rules) = &property.body {
            let can_settle = rules.rules.iter().any(|rule| rule.is_error);
            let can_fail = can_settle || rules.facts.iter().any(|fact| fact.is_pending);
            return Ok(Self { can_fail, can_hold: true, can_settle, ..Self::default() });
        }
        if property.invariant().is_some() {
            let can_fail = !property.is_query();
            return Ok(Self { can_fail, can_hold: true, can_settle: can_fail, ..Self::default() });
        }
        let (property, mut atoms) = (&*unfolded(property)?, Atoms::default());
        let alphabet = Alphabet::new(property, &mut atoms);
        if let Body::Assert(formula) = &property.body
            && !compile::is_finite(property)
        {
            let mut scope = Scope::new(property.variables.len());
            let interpreter =
                Interpreter::new(formula, property, &alphabet, None, &mut atoms, &mut scope, &mut Budget::default())?;
            return Ok(Self {
                keeps_history: interpreter.keeps_history(),
                ..structure::outlook(formula, property.semantics)
            });
        }
        let (letters, kinds) = compile::letters(spec, property, &alphabet)?;
        match &property.body {
            Body::Grammar(grammar) => Ok(Recogniser::new(
                grammar,
                property,
                (&alphabet, &letters, &kinds.any),
                Past::Known,
                &mut Budget::default(),
            )?
            .outlook()),
            Body::Machine(machine) => Self::of_machine(machine, property, &letters, &kinds.any),
            _ => {
                let graph = automaton::graph(property, &letters, &kinds.any, &mut Budget::default())?;
                Ok(Self::of_graph(&graph, &letters.continuing(&kinds.any)))
            }
        }
    }

    fn of_graph(graph: &Graph, continuing: &[Letter]) -> Self {
        Self::explore(
            vec![graph.start.outcome()],
            |node| continuing.iter().map(|letter| graph.nodes[node].moves[letter.0].outcome()).collect(),
            |node| vec![graph.nodes[node].ending],
        )
    }

    fn of_machine(
        machine: &Machine,
        property: &Property,
        letters: &Letters,
        expected: &[Letter],
    ) -> Result<Self, Refused> {
        let budget = &mut Budget::default();
        let control = Control::of_machine(machine, property, letters, budget)?;
        let assumption = assumption_graph(property.assumption.as_ref(), letters, expected, budget)?;
        let prospects = Prospects::new(&control, &assumption, letters, expected, budget)?;
        let arrivals =
            |ways: &[Move], node| Vec::from_iter(ways.iter().map(|&way| prospects.arrive(&control, way, node)));
        let first =
            letters.startup.map_or(&[Move { target: 0, cause: None }][..], |letter| &control.moves[0][letter.0]);
        let continuing = letters.continuing(expected);
        let outlook = Self::explore(
            arrivals(first, assumption.start.target),
            |(state, node)| {
                let assumed = &assumption.nodes[node].moves;
                let on = |letter: &Letter| arrivals(&control.moves[state][letter.0], assumed[letter.0].target);
                continuing.iter().flat_map(on).collect()
            },
            |(state, node)| control.ends(state, letters).into_iter().filter(|_| assumption.accepts(node)).collect(),
        );
        Ok(Self {
            unreachable: idle::unreachable(&control, expected),
            shadowed: idle::shadowed(machine, letters, expected),
            ..outlook
        })
    }

    /// Follows every path up to its first violation.
    fn explore<S: Copy + Eq + Hash>(
        mut pending: Vec<Outcome<S>>,
        moves: impl Fn(S) -> Vec<Outcome<S>>,
        endings: impl Fn(S) -> Vec<Option<Cause>>,
    ) -> Self {
        let (mut outlook, mut seen) = (Self::default(), HashSet::default());
        while let Some(outcome) = pending.pop() {
            match outcome {
                (Next::OutOfModel, _) => {}
                (Next::Failed, _) | (_, Some(_)) => (outlook.can_fail, outlook.can_settle) = (true, true),
                (Next::Holds, None) => (outlook.can_hold, outlook.can_settle) = (true, true),
                (Next::Open(state), None) if seen.insert(state) => {
                    pending.extend(moves(state));
                    for ending in endings(state) {
                        outlook.can_hold |= ending.is_none();
                        outlook.can_fail |= ending.is_some_and(|cause| cause != Cause::OutOfModel);
                    }
                }
                (Next::Open(_), None) => {}
            }
        }
        outlook
    }
}
