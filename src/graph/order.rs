//! Writes the order that a graph implies as a spec.

use std::collections::{BTreeMap, BTreeSet};

use language::hierarchy::ClassPattern;
use petgraph::algo::tred::{dag_to_toposorted_adjacency_list, dag_transitive_reduction_closure};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeRef, IntoEdgeReferences};

use super::Merged;
use crate::report::{Caveat, for_terminal, list};

/// A longer declaration goes on in the next line.
const COLUMNS: usize = 100;

/// The sets of classes that cycles join, with each set before those that its edges lead to.
pub struct Components {
    pub members: Vec<Vec<usize>>,
    /// By class.
    pub own: Vec<usize>,
}

impl Components {
    pub fn new(classes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let found = petgraph::algo::kosaraju_scc(&graph(classes, edges)).into_iter().rev();
        let members: Vec<Vec<_>> = found.map(|nodes| nodes.into_iter().map(NodeIndex::index).collect()).collect();
        let mut own = vec![0; classes];
        members.iter().enumerate().for_each(|(index, classes)| classes.iter().for_each(|&class| own[class] = index));
        Self { members, own }
    }
}

/// With it comes a caveat for each set of classes that has no order.
pub fn spec(merged: &Merged) -> (String, Vec<Caveat>) {
    let edges = merged.edges();
    let Components { members, own } = Components::new(merged.classes.len(), edges.keys().copied());
    let between: BTreeSet<_> = edges.keys().map(|&(from, to)| (own[from], own[to])).filter(|(a, b)| a != b).collect();
    let in_order = Vec::from_iter((0..members.len()).map(NodeIndex::new));
    let (sorted, _) = dag_to_toposorted_adjacency_list::<_, u32>(&graph(members.len(), between.into_iter()), &in_order);
    let (essential, _) = dag_transitive_reduction_closure(&sorted);

    let names = |component: u32| members[component as usize].iter().map(|&class| &*merged.classes[class]);
    let (mut later, mut depths) = (BTreeMap::<_, BTreeSet<_>>::new(), vec![0; members.len()]);
    for edge in essential.edge_references() {
        names(edge.source()).for_each(|name| later.entry(name).or_default().extend(names(edge.target())));
        let (from, to) = (edge.source() as usize, edge.target() as usize);
        depths[to] = depths[to].max(depths[from] + 1);
    }
    let mut starts = Vec::from_iter(merged.classes.iter().zip(&own).map(|(name, &own)| (depths[own], name.as_str())));
    starts.sort_unstable();

    let mut spec = String::from("import locks\n\n");
    for (_, start) in starts {
        while later.get(start).is_some_and(|later| !later.is_empty()) {
            spec += &declaration(std::iter::successors(Some(start), |last| later.get_mut(last)?.pop_first()));
        }
    }
    let cyclic = (0..members.len() as u32).filter(|&component| names(component).count() > 1);
    let caveat = |component| Caveat {
        message: format!("{} are on a cycle, so they get no order", list(BTreeSet::from_iter(names(component)))),
        help: Some("`rvtrace graph` with no --format shows the cycles".into()),
    };
    let caveats = Vec::from_iter(cyclic.map(caveat));
    spec.extend(caveats.iter().map(|caveat| format!("// {}.\n", for_terminal(&caveat.message))));
    (spec, caveats)
}

fn graph(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.map(|(from, to)| (from as u32, to as u32)));
    graph
}

fn declaration<'a>(classes: impl Iterator<Item = &'a str>) -> String {
    let (mut text, mut line_start) = (String::from("lock order"), 0);
    for (index, class) in classes.enumerate() {
        let class = ClassPattern { text: class.into(), is_glob: false }.to_string();
        if index > 1 && text.len() - line_start + class.len() > COLUMNS {
            line_start = text.len();
            text += "\n   ";
        }
        text.extend([if index == 0 { " " } else { " < " }, &class]);
    }
    text + "\n"
}
