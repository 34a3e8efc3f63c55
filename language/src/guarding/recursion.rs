//! What recursions ask of their arguments, and what they say of them.

use std::collections::BTreeMap;

use super::{Variables, picked_by, unguarded_by};
use crate::formula::{Formula, Tense, Term};
use crate::property::{Pattern, Recursion, RecursionId, VariableId};

/// Each unguarded variable, with the comparison or the use that makes it so.
pub(crate) type Faults<'a> = BTreeMap<VariableId, &'a Formula>;

/// What is unguarded in the body of each recursion, and then in the assertion. `is_cycle` says whether a use of one
/// recursion by another is part of a cycle.
///
/// A body about the future leaves its free variables to be guarded where it is used. But a variable that it binds around
/// a use of itself must be guarded there, or each step would have infinitely many successors.
pub(crate) fn faults<'a>(
    assertion: &'a Formula,
    recursions: &'a [Recursion],
    alphabet: &[Pattern],
    is_cycle: impl Fn(RecursionId, RecursionId) -> bool,
    is_sliced_by: impl Fn(VariableId) -> bool,
) -> Vec<Faults<'a>> {
    let mut needs = vec![Variables::new(); recursions.len()];
    loop {
        let of = |caller: Option<RecursionId>, formula| {
            unguarded_by(formula, alphabet, &Variables::new(), &|callee, arguments, around| {
                let needed = &needs[callee.0];
                let passed = arguments.iter().zip(&recursions[callee.0].parameters);
                let passed = passed.filter(|(term, own)| needed.contains(own) || !matches!(term, Term::Variable(_)));
                let around = around.iter().filter(|_| caller.is_some_and(|caller| is_cycle(caller, callee)));
                let others = needed.iter().filter(|&&variable| is_sliced_by(variable)).chain(around).copied();
                passed.flat_map(|(term, _)| term.variables()).chain(others).collect()
            })
        };
        let bodies = recursions.iter().enumerate().map(|(index, it)| of(Some(RecursionId(index)), &it.body));
        let mut faults = Vec::from_iter(bodies.chain([of(None, assertion)]));
        let passed_on = recursions.iter().zip(&mut faults).map(|(Recursion { parameters, body }, faults)| {
            let is_free = |&variable: &VariableId| parameters.contains(&variable) || is_sliced_by(variable);
            let looks_ahead = body.looks_ahead();
            faults
                .extract_if(.., |variable, _| looks_ahead && is_free(variable))
                .map(|(variable, _)| variable)
                .collect()
        });
        let passed_on = Vec::from_iter(passed_on);
        if std::mem::replace(&mut needs, passed_on) == needs {
            return faults;
        }
    }
}

/// As [`picked`](super::picked), but it sees into recursions about the past. The default sees into none.
#[derive(Default)]
pub(crate) struct Picks {
    /// By recursion and truth value, whether each parameter is picked.
    parameters: Vec<[Vec<bool>; 2]>,
}

impl Picks {
    /// Each cycle leads to an earlier event, so whatever a body picks if its own uses do, it does pick.
    pub fn new(alphabet: &[Pattern], recursions: &[Recursion]) -> Self {
        let all = |recursion: &Recursion| [(); 2].map(|()| vec![true; recursion.parameters.len()]);
        let mut picks = Self { parameters: recursions.iter().map(all).collect() };
        loop {
            let fewer = Vec::from_iter(recursions.iter().map(|Recursion { parameters, body }| {
                let picked = [false, true].map(|truth| picks.of(body, truth, alphabet));
                picked.map(|picked| parameters.iter().map(|own| picked.contains(own)).collect())
            }));
            if std::mem::replace(&mut picks.parameters, fewer) == picks.parameters {
                return picks;
            }
        }
    }

    pub fn of(&self, formula: &Formula, truth: bool, alphabet: &[Pattern]) -> Variables {
        picked_by(formula, truth, alphabet, &|formula, truth| {
            let Formula::Recursive(Tense::Past, id, arguments) = formula else { return Variables::new() };
            let flags = self.parameters.get(id.0).into_iter().flat_map(|by_truth| &by_truth[usize::from(truth)]);
            let picked = arguments.iter().zip(flags).filter(|(_, is_it)| **is_it);
            picked.flat_map(|(argument, _)| argument.variables()).collect()
        })
    }
}
