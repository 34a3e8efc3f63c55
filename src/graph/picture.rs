//! Draws a graph, with the code that draws automata.

use std::collections::{BTreeMap, BTreeSet};

use monitor_core::Verdict;
use monitor_core::diagram::{Diagram, Edge, State};

use super::Merged;
use super::order::Components;
use crate::explain;
use crate::failure::Failure;

/// An edge names at most this many functions.
const MOST_FUNCTIONS: usize = 3;
pub const LEGEND: &str = "An arrow leads from a lock that is held to one that is then taken.";
pub const CYCLES: &str = "A dashed red one is on a cycle.";

pub fn dot(merged: &Merged) -> String {
    explain::dot::draw(&diagram(merged, false), &[LEGEND.into(), CYCLES.into()])
}

/// Of a graph that is too large, it draws only the cycles.
pub fn svg(merged: &Merged) -> Result<String, Failure> {
    let cycles_alone = || {
        let diagram = Some(diagram(merged, true)).filter(|diagram| !diagram.edges.is_empty())?;
        explain::svg::draw(&diagram, &[LEGEND.into(), "The graph is large, so only its cycles are shown.".into()])
    };
    explain::svg::draw(&diagram(merged, false), &[LEGEND.into(), CYCLES.into()]).or_else(cycles_alone).ok_or_else(
        || {
            let (classes, edges) = merged.size();
            Failure::Refused {
                message: format!("the graph is too large to lay out as SVG, with {classes} classes and {edges} edges"),
                help: "write it with `--format dot`, and lay that out with Graphviz".into(),
            }
        },
    )
}

pub fn diagram(merged: &Merged, is_of_cycles: bool) -> Diagram {
    let edges = merged.edges();
    let Components { members, own } = Components::new(merged.classes.len(), edges.keys().copied());
    let functions = Vec::from_iter(merged.sites.iter().map(super::Site::function));
    let (mut diagram, mut states) = (Diagram { states: Vec::new(), edges: Vec::new() }, BTreeMap::new());
    for (&(from, to), nestings) in edges.iter().filter(|((from, to), _)| !is_of_cycles || own[*from] == own[*to]) {
        let ends = [from, to].map(|class| {
            *states.entry(class).or_insert_with(|| {
                let verdict = if members[own[class]].len() > 1 { Verdict::False } else { Verdict::PresumablyTrue };
                diagram.states.push(State { label: vec![merged.classes[class].clone()], verdict });
                diagram.states.len() - 1
            })
        });
        let places = BTreeSet::from_iter(nestings.iter().map(|nesting| {
            format!("{}{}", functions[nesting.wanted.site], if nesting.wanted.shared { " (reads)" } else { "" })
        }));
        let more = places.len().checked_sub(MOST_FUNCTIONS).filter(|&more| more > 0).map(|it| format!("and {it} more"));
        let label = places.into_iter().take(MOST_FUNCTIONS).chain(more).collect();
        diagram.edges.push(Edge { from: Some(ends[0]), to: ends[1], fails: own[from] == own[to], label });
    }
    if diagram.states.is_empty() {
        diagram.states.push(State { label: vec!["no locks were nested".into()], verdict: Verdict::Inconclusive });
    }
    diagram
}
