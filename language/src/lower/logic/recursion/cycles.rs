//! Which `def`s use themselves, and which of their parameters change on the way, by their text alone.

use std::collections::{HashMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, NodeTrait};

use crate::source::Span;
use crate::syntax::{Def, Expression, Name, Term};

/// A `def` or a parameter is known by the span of its name.
#[derive(Default)]
pub(in crate::lower) struct Cycles {
    recursive: HashSet<Span>,
    changing: HashSet<Span>,
}

/// A use of one `def` in another.
struct Call<'a> {
    caller: &'a Def,
    callee: &'a Def,
    /// For each argument, the caller's parameter if it is just that.
    passed: Vec<Option<Span>>,
}

impl Cycles {
    /// Of these `def`s and all that they use. `find` says which `def` a name means.
    pub fn of<'a>(defs: impl Iterator<Item = &'a Def>, find: impl Fn(&Name) -> Option<&'a Def>) -> Self {
        let (mut pending, mut visited, mut calls) = (Vec::from_iter(defs), HashSet::new(), Vec::new());
        while let Some(def) = pending.pop() {
            if visited.insert(def.name.span) {
                let known = calls.len();
                collect(def, &def.body, &mut Vec::new(), &find, &mut calls);
                pending.extend(calls[known..].iter().map(|call| call.callee));
            }
        }
        let is_in_cycle = in_cycles(calls.iter().map(|call| (call.caller.name.span, call.callee.name.span)).collect());
        let (mut cycles, mut changing, mut flows) = (Self::default(), Vec::new(), HashMap::<_, Vec<_>>::new());
        for Call { caller, callee, passed } in calls {
            if is_in_cycle(caller.name.span, callee.name.span) {
                cycles.recursive.insert(callee.name.span);
                for (parameter, passed) in callee.parameters.iter().zip(passed) {
                    passed.map_or(&mut changing, |own| flows.entry(own).or_default()).push(parameter.span);
                }
            }
        }
        while let Some(parameter) = changing.pop() {
            cycles.changing.insert(parameter);
            changing.extend(flows.remove(&parameter).unwrap_or_default());
        }
        cycles
    }

    pub fn is_recursive(&self, def: &Def) -> bool {
        self.recursive.contains(&def.name.span)
    }

    /// Whether a cycle gives a parameter anything but what came into the cycle.
    pub fn changes(&self, parameter: &Name) -> bool {
        self.changing.contains(&parameter.span)
    }
}

/// A test of whether one of the edges of a graph is part of a cycle.
pub fn in_cycles<N: NodeTrait>(edges: Vec<(N, N)>) -> impl Fn(N, N) -> bool {
    let components = kosaraju_scc(&DiGraphMap::<N, ()>::from_edges(edges)).into_iter().enumerate();
    let numbers: HashMap<_, _> =
        components.flat_map(|(number, members)| members.into_iter().map(move |member| (member, number))).collect();
    move |from, to| numbers.get(&from) == numbers.get(&to)
}

fn collect<'a>(
    caller: &'a Def,
    expression: &'a Expression,
    bound: &mut Vec<&'a str>,
    find: &impl Fn(&Name) -> Option<&'a Def>,
    calls: &mut Vec<Call<'a>>,
) {
    let outer = bound.len();
    let is_bound = |name: &Name| bound.contains(&name.text.as_str());
    let parameter = |name: &Name| caller.parameters.iter().find(|own| own.text == name.text).map(|own| own.span);
    let passed = |argument: &Expression| match &argument.term {
        Term::Name(name) if !is_bound(name) => parameter(name),
        _ => None,
    };
    match &expression.term {
        Term::Name(name) if !is_bound(name) && parameter(name).is_none() => {
            calls.extend(find(name).map(|callee| Call { caller, callee, passed: Vec::new() }));
        }
        Term::Call(name, arguments) => {
            calls.extend(find(name).map(|callee| Call {
                caller,
                callee,
                passed: arguments.iter().map(passed).collect(),
            }));
        }
        Term::Quantified(_, names, _) => bound.extend(names.iter().map(|name| name.text.as_str())),
        Term::Count(name, _) => bound.push(&name.text),
        _ => {}
    }
    expression.term.operands().into_iter().for_each(|operand| collect(caller, operand, bound, find, calls));
    bound.truncate(outer);
}
