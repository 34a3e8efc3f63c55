//! Picks the engine for a property.

use language::formula::Formula;
use language::property::{Body as Written, Property, Role, VariableId};
use language::spec::Spec;

use crate::aggregate::{Aggregated, Invariant};
use crate::alphabet::{Alphabet, Kinds, Letters};
use crate::atom::Atoms;
use crate::automaton::{Automaton, assumption_graph};
use crate::body::Body;
use crate::engine::Engine;
use crate::formula::{Interpreter, NodeId, unfolded};
use crate::grammar::{Past, Recogniser};
use crate::machine::GuardedMachine;
use crate::reacting::Reacting;
use crate::refusal::Budget;
use crate::rules::RuleChecker;
use crate::scope::Scope;
use crate::slicer::{Checker, Slicer};
use crate::table::Layout;
use crate::unjudged::Unjudged;
use crate::{Refusal, Refused};

/// Whether a slice needs to remember no more than a state.
pub fn is_finite(property: &Property) -> bool {
    match &property.body {
        Written::Machine(machine) => {
            property.variables.iter().all(|variable| variable.role == Role::Quantified)
                && machine
                    .states
                    .iter()
                    .flat_map(|state| &state.transitions)
                    .all(|transition| transition.guard.is_none() && transition.emits.is_empty())
        }
        Written::Match(_) | Written::Never(_) => true,
        Written::Grammar(_) | Written::Concurrent(_) | Written::Rules(_) => false,
        Written::Assert(formula) => formula.is_propositional() && !property.is_qtl(),
    }
}

pub fn letters(spec: &Spec, property: &Property, alphabet: &Alphabet) -> Result<(Letters, Kinds), Refused> {
    let letters = Letters::new(alphabet.matchers.iter(), |id| property.variables[id.0].role == Role::Quantified)?;
    let kinds = Kinds::new(spec, property, alphabet, &letters)?;
    Ok((letters, kinds))
}

/// What a slicer needs beside its body.
type Parts = (Alphabet, Letters, Layout, Scope);

/// Puts a body in a slicer, with the property's `let`s and reactions around it.
pub fn sliced<B: Body + Into<Engine> + 'static>(
    index: usize,
    property: &Property,
    body: B,
    parts: Parts,
    atoms: &mut Atoms,
    is_late: bool,
) -> Result<Box<dyn Checker>, Refused> {
    if property.lets.is_empty() && property.reactions.is_empty() {
        return Ok(slicer(index, property, body, parts, is_late));
    }
    wrapped(index, property, body.into(), parts, atoms, is_late)
}

fn wrapped(
    index: usize,
    property: &Property,
    body: Engine,
    parts: Parts,
    atoms: &mut Atoms,
    is_late: bool,
) -> Result<Box<dyn Checker>, Refused> {
    let (alphabet, letters, ..) = &parts;
    if property.lets.is_empty() {
        let body = Reacting::new(body, property, (alphabet, letters), is_late);
        return Ok(slicer(index, property, body, parts, is_late));
    }
    let body = Aggregated::new(body, property, alphabet, atoms, is_late)?;
    if property.reactions.is_empty() {
        return Ok(slicer(index, property, body, parts, is_late));
    }
    let body = Reacting::new(body, property, (alphabet, letters), is_late);
    Ok(slicer(index, property, body, parts, is_late))
}

fn slicer(
    index: usize,
    property: &Property,
    body: impl Body + 'static,
    parts: Parts,
    is_late: bool,
) -> Box<dyn Checker> {
    let (alphabet, letters, layout, scope) = parts;
    Box::new(Slicer::new(index, property, body, (alphabet, letters), layout, scope).late_if(is_late))
}

/// The checker of a property that has this [invariant](Property::invariant).
pub fn invariant(
    index: usize,
    property: &Property,
    formula: &Formula,
    atoms: &mut Atoms,
    is_late: bool,
) -> Result<Box<dyn Checker>, Refused> {
    let (alphabet, mut scope) = (Alphabet::new(property, atoms), Scope::new(property.variables.len()));
    let quantified: Vec<_> = (0..property.quantifiers.len()).map(VariableId).collect();
    let body = Invariant::new(formula, property, &alphabet, atoms)?;
    let layout = scope.layout(&quantified, body.program.links(&[body.root]))?;
    wrapped(index, property, body.into(), (alphabet, Letters::default(), layout, scope), atoms, is_late)
}

/// One for each property, up to any at which they are too large in all.
pub fn checkers(
    spec: &Spec,
    atoms: &mut Atoms,
    mut budget: Budget,
) -> impl Iterator<Item = Result<Box<dyn Checker>, Refusal>> {
    let mut is_spent = false;
    spec.properties.iter().enumerate().map_while(move |(index, property)| {
        budget.begin_property();
        let checker = (!is_spent).then(|| checker(spec, index, atoms, &mut budget))?;
        is_spent = matches!(checker, Err(Refused::StatesInAll));
        Some(checker.map_err(|refused| refused.of(index, &property.name)))
    })
}

pub fn checker(spec: &Spec, index: usize, atoms: &mut Atoms, budget: &mut Budget) -> Result<Box<dyn Checker>, Refused> {
    let property = &*unfolded(&spec.properties[index])?;
    if let Some(formula) = property.invariant() {
        return invariant(index, property, formula, atoms, false);
    }
    let (alphabet, mut scope) = (Alphabet::new(property, atoms), Scope::new(property.variables.len()));
    let quantified: Vec<_> = (0..property.quantifiers.len()).map(VariableId).collect();
    let compares = |kinds: Option<&Kinds>, left, right| kinds.is_some_and(|kinds| kinds.compares(left, right));
    Ok(match &property.body {
        Written::Concurrent(_) => Box::new(Unjudged),
        Written::Rules(rules) => Box::new(RuleChecker::new(index, property, rules, atoms)?),
        Written::Grammar(grammar) => {
            let (letters, kinds) = letters(spec, property, &alphabet)?;
            let body = Recogniser::new(grammar, property, (&alphabet, &letters, &kinds.any), Past::Known, budget)?;
            let layout = scope.layout(&quantified, |_, _| false)?;
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, false)?
        }
        Written::Assert(formula) if !is_finite(property) => {
            let (letters, assumption) = match &property.assumption {
                None => (Letters::default(), None),
                Some(assumption) => {
                    let (letters, kinds) = letters(spec, property, &alphabet)?;
                    let graph = assumption_graph(Some(assumption), &letters, &kinds.any, budget)?;
                    (letters, Some(graph))
                }
            };
            let body = Interpreter::new(formula, property, &alphabet, assumption, atoms, &mut scope, budget)?;
            let layout = scope.layout(&quantified, body.program.links(&[body.root]))?;
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, false)?
        }
        // An automaton does not tell `ok` from any other state in which nothing can fail.
        Written::Machine(machine) if !is_finite(property) || !property.reactions.on_match.is_empty() => {
            let (letters, kinds) = letters(spec, property, &alphabet)?;
            let mut body =
                GuardedMachine::new(machine, property, (&alphabet, &letters, kinds), atoms, &mut scope, budget)?;
            body.property = index;
            let links = body.program.links(&Vec::from_iter((0..body.program.nodes.len()).map(NodeId)));
            let layout = scope
                .layout(&quantified, |left, right| links(left, right) || compares(body.kinds.as_ref(), left, right))?;
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, false)?
        }
        _ => {
            let (letters, kinds) = letters(spec, property, &alphabet)?;
            let body = Automaton::new(property, &alphabet, &letters, kinds, budget)?;
            let layout = scope.layout(&quantified, |left, right| compares(body.kinds(), left, right))?;
            sliced(index, property, body, (alphabet, letters, layout, scope), atoms, false)?
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_of_the_run_holds_after_a_property_is_refused_by_itself() {
        let pattern =
            |one| format!("a({})", Vec::from_iter((0..13).map(|at| if at == one { "1" } else { "_" })).join(","));
        let (parameters, patterns) =
            (Vec::from_iter((0..13).map(|at| format!("x{at}"))), Vec::from_iter((0..13).map(pattern)));
        let mut text =
            format!("event a({}) event b() property p {{ never {} }}", parameters.join(","), patterns.join(";"));
        text.extend(["q", "r"].map(|name| format!("property {name} {{ never b(); b() }}")));
        let spec = language::load_text("test.rv", &text, &[]).unwrap_or_else(|error| panic!("{error}"));
        let refusals =
            Vec::from_iter(checkers(&spec, &mut Atoms::default(), Budget::with_steps_left(0)).filter_map(Result::err));
        assert_eq!(refusals, [Refused::Combinations.of(0, "p"), Refused::StatesInAll.of(1, "q")]);
    }

    #[test]
    fn a_property_that_lacks_one_step_of_the_run_is_refused() {
        for body in [
            "for each x  var n = 0  state on { a(1) -> ok  a(x) if n < 1 do n += 1 -> on }",
            "assert { a(1); a(2) } |=> exists x . once a(x)",
        ] {
            let text = format!("event a(value) property p {{ {body} }}");
            let spec = language::load_text("test.rv", &text, &[]).unwrap_or_else(|error| panic!("{error}"));
            let refusal = |budget: &mut Budget| checker(&spec, 0, &mut Atoms::default(), budget).err();
            let mut ample = Budget::default();
            assert_eq!(refusal(&mut ample), None);
            assert_eq!(refusal(&mut Budget::with_steps_left(ample.spent() - 1)), Some(Refused::StatesInAll), "{body}");
        }
    }
}
