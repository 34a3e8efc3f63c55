//! Judges a process whose earlier events are unknown. A slice fails only if it would after every past.
//!
//! Each engine has a second form for this, which is built when a process first needs it.

mod automaton;
mod formula;
mod leniency;
mod machine;

use language::property::{Body as Written, Property, Quantifier, VariableId};
use language::spec::Spec;

use crate::aggregate::warm_ups;
use crate::alphabet::{Alphabet, Letters};
use crate::atom::Atoms;
use crate::automaton::Automaton;
use crate::compile::{invariant, is_finite, letters, sliced};
use crate::formula::{Interpreter, NodeId, unfolded};
use crate::grammar::{Past, Recogniser};
use crate::machine::GuardedMachine;
use crate::refusal::Budget;
use crate::rules::{RuleChecker, can_fail_late};
use crate::scope::Scope;
use crate::slicer::Checker;
pub use machine::LateMachine;

/// `None` if some past excuses everything, or if the property is too large or of a form that cannot be judged late.
pub fn checker(spec: &Spec, index: usize, atoms: &mut Atoms) -> Option<Box<dyn Checker>> {
    let property = &*unfolded(&spec.properties[index]).ok()?;
    // Values that only the past had could make up for all that fail.
    if property.quantifiers.iter().any(|&quantifier| quantifier != Quantifier::Each) {
        return None;
    }
    if property.reactions.need_whole_past() {
        return None;
    }
    if let Some(formula) = property.invariant() {
        let warm_ups = warm_ups(property);
        let can_be_known = formula.any(&|part| property.lets_compared(part).iter().any(|id| warm_ups[id.0] < i64::MAX));
        return invariant(index, property, formula, atoms, true).ok().filter(|_| can_be_known);
    }
    let (alphabet, mut scope) = (Alphabet::new(property, atoms), Scope::new(property.variables.len()));
    let quantified: Vec<_> = (0..property.quantifiers.len()).map(VariableId).collect();
    Some(match &property.body {
        _ if is_finite(property) => {
            let (letters, kinds) = letters(spec, property, &alphabet).ok()?;
            let body = Automaton::of_graph(&automaton::graph(property, &letters, &kinds.any)?, &alphabet, &letters);
            let layout = scope.layout(&quantified, |_, _| false).ok()?;
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, true).ok()?
        }
        _ if property.assumption.is_some() => return None,
        Written::Assert(formula) => {
            let (formula, warm_up) = formula::weakened(formula, property)?;
            let mut body =
                Interpreter::new(&formula, property, &alphabet, None, atoms, &mut scope, &mut Budget::default())
                    .ok()?;
            body.warm_up = warm_up;
            let layout = scope.layout(&quantified, body.program.links(&[body.root])).ok()?;
            let property = Property { body: Written::Assert(formula), ..property.clone() };
            sliced(index, &property, body, (alphabet, Letters::default(), layout, scope), atoms, true).ok()?
        }
        Written::Machine(machine) => {
            let (letters, kinds) = letters(spec, property, &alphabet).ok()?;
            let exact = GuardedMachine::new(
                machine,
                property,
                (&alphabet, &letters, kinds),
                atoms,
                &mut scope,
                &mut Budget::default(),
            )
            .ok()?;
            let links = exact.program.links(&Vec::from_iter((0..exact.program.nodes.len()).map(NodeId)));
            let (layout, body) = (scope.layout(&quantified, links).ok()?, LateMachine::new(exact, &letters)?);
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, true).ok()?
        }
        Written::Rules(rules) if can_fail_late(rules) => {
            Box::new(RuleChecker::new(index, property, rules, atoms).ok()?)
        }
        Written::Grammar(grammar) => {
            let (letters, kinds) = letters(spec, property, &alphabet).ok()?;
            let body = Recogniser::new(
                grammar,
                property,
                (&alphabet, &letters, &kinds.any),
                Past::Unknown,
                &mut Budget::default(),
            )
            .ok()?;
            let (layout, body) = (scope.layout(&quantified, |_, _| false).ok()?, body.is_open().then_some(body)?);
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, true).ok()?
        }
        Written::Rules(_) | Written::Match(_) | Written::Never(_) | Written::Concurrent(_) => return None,
    })
}
