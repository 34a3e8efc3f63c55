//! A grammar as it is run: one automaton, some of whose edges take a match of a rule.

use indexmap::{IndexMap, IndexSet};
use language::grammar::Grammar;
use language::property::Property;
use language::spec::Spec;

use super::{Diagram, Edge, Names, State, written};
use crate::alphabet::{Alphabet, Letter};
use crate::atom::Atoms;
use crate::grammar::{Past, Program};
use crate::refusal::Budget;
use crate::{Refused, Verdict, compile};

impl Diagram {
    pub(super) fn of_grammar(spec: &Spec, property: &Property, grammar: &Grammar) -> Result<Self, Refused> {
        let alphabet = Alphabet::new(property, &mut Atoms::default());
        let (letters, kinds) = compile::letters(spec, property, &alphabet)?;
        let program = Program::new(grammar, (&alphabet, &letters, &kinds.any), Past::Known, &mut Budget::default())?;
        let Names(names) = Names::new(spec, property, &letters, kinds.any);
        let name_of = |rule: usize| match grammar.rules.get(rule) {
            Some(own) => format!("<{}>", own.name),
            None => format!("<prefixes({})>", grammar.rules[rule - grammar.rules.len()].name),
        };
        let (mut drawn, mut states, mut labels) = (IndexSet::from([0]), Vec::new(), IndexMap::<_, IndexSet<_>>::new());
        while let Some(&state) = drawn.get_index(states.len()) {
            let (from, point) = (states.len(), program.point(state));
            let mut add =
                |target, label| _ = labels.entry((from, drawn.insert_full(target).0)).or_default().insert(label);
            for (letter, text, parts) in &names {
                for shift in &point.shifts[letter.0] {
                    match shift.binding {
                        Some(pattern) => add(shift.target, written(spec, property, pattern)),
                        None if parts.iter().any(|&Letter(part)| point.shifts[part].contains(shift)) => {}
                        None => add(shift.target, text.clone()),
                    }
                }
            }
            let callees = point.descents.iter().map(|descent| (descent.target, &program.calls[descent.call as usize]));
            callees.clone().for_each(|(target, callee)| add(target, name_of(callee.rule)));
            drawn.extend(callees.map(|(_, callee)| callee.start));
            let begun = program.calls.iter().filter(|callee| callee.start == state).map(|callee| name_of(callee.rule));
            let ending = point.accepts.then(|| "[may end]".to_owned());
            let label = IndexSet::<_>::from_iter([from.to_string()].into_iter().chain(begun).chain(ending));
            let verdict =
                if point.accepts == grammar.is_wanted { Verdict::PresumablyTrue } else { Verdict::PresumablyFalse };
            states.push(State { label: label.into_iter().collect(), verdict });
        }
        let edge = |((from, to), label): (_, IndexSet<_>)| Edge {
            from: Some(from),
            to,
            fails: false,
            label: label.into_iter().collect(),
        };
        let start = Edge { from: None, to: 0, fails: false, label: Vec::new() };
        Ok(Self { states, edges: [start].into_iter().chain(labels.into_iter().map(edge)).collect() })
    }
}
