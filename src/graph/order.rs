//! Writes the order that a graph implies as a spec.

use std::collections::{BTreeMap, BTreeSet};

use language::hierarchy::ClassPattern;
use language::limits::FILE_BYTES;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Merged;
use crate::failure::Failure;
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
pub fn spec(merged: &Merged) -> Result<(String, Vec<Caveat>), Failure> {
    let edges = merged.edges();
    let Components { members, own } = Components::new(merged.classes.len(), edges.keys().copied());
    let between: BTreeSet<_> = edges.keys().map(|&(from, to)| (own[from], own[to])).filter(|(a, b)| a != b).collect();
    let essential = essential(members.len(), &between);
    // Each class of one set comes before each of the next, so a small graph can have a vast order.
    fit(essential.iter().map(|&(from, to)| members[from].len() * members[to].len() * " < a".len()).sum())?;

    let names = |component: usize| members[component].iter().map(|&class| &*merged.classes[class]);
    let (mut later, mut depths) = (BTreeMap::<_, BTreeSet<_>>::new(), vec![0; members.len()]);
    for (from, to) in essential {
        names(from).for_each(|name| later.entry(name).or_default().extend(names(to)));
        depths[to] = depths[to].max(depths[from] + 1);
    }
    let mut starts = Vec::from_iter(merged.classes.iter().zip(&own).map(|(name, &own)| (depths[own], name.as_str())));
    starts.sort_unstable();

    let mut spec = String::from("import locks\n\n");
    for (_, start) in starts {
        while later.get(start).is_some_and(|later| !later.is_empty()) {
            spec += &declaration(std::iter::successors(Some(start), |last| later.get_mut(last)?.pop_first()));
            fit(spec.len())?;
        }
    }
    let cyclic = (0..members.len()).filter(|&component| names(component).count() > 1);
    let caveat = |component| Caveat {
        message: format!("{} are on a cycle, so they get no order", list(BTreeSet::from_iter(names(component)))),
        help: Some("`rvtrace graph` with no --format shows the cycles".into()),
    };
    let caveats = Vec::from_iter(cyclic.map(caveat));
    spec.extend(caveats.iter().map(|caveat| format!("// {}.\n", for_terminal(&caveat.message))));
    fit(spec.len()).map(|()| (spec, caveats))
}

fn fit(bytes: usize) -> Result<(), Failure> {
    (bytes <= FILE_BYTES).then_some(()).ok_or_else(|| Failure::Refused {
        message: format!("the order would be over the limit of {} MiB for a spec", FILE_BYTES >> 20),
        help: "mend the cycles that `rvtrace graph` shows with no --format, or merge fewer graphs".into(),
    })
}

/// The edges that no longer path implies, in order. Each leads to a higher node.
///
/// petgraph's reduction also builds the closure, whose size is the square of a chain's length.
fn essential(nodes: usize, edges: &BTreeSet<(usize, usize)>) -> Vec<(usize, usize)> {
    let (mut kept, mut reached_from) = (vec![Vec::new(); nodes], vec![None; nodes]);
    for from in (0..nodes).rev() {
        let targets = Vec::from_iter(edges.range((from, 0)..(from + 1, 0)).map(|&(_, to)| to));
        for to in &targets {
            let mut open = Vec::from_iter((reached_from[*to] != Some(from)).then_some(*to));
            kept[from].extend(open.first().copied());
            while let Some(node) = open.pop() {
                if Some(&node) <= targets.last() && reached_from[node].replace(from) != Some(from) {
                    open.extend(&kept[node]);
                }
            }
        }
    }
    kept.into_iter().enumerate().flat_map(|(from, targets)| targets.into_iter().map(move |to| (from, to))).collect()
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

#[cfg(test)]
mod tests {
    use petgraph::algo::has_path_connecting;

    use super::*;

    #[test]
    fn an_edge_is_essential_if_nothing_else_joins_its_ends() {
        const NODES: usize = 9;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let pairs = (0..NODES).flat_map(|to| (0..to).map(move |from| (from, to)));
            let edges: BTreeSet<_> = pairs.filter(|_| random.u8(..3) == 0).collect();
            let is_essential = |&(from, to): &(usize, usize)| {
                let rest = graph(NODES, edges.iter().copied().filter(|&edge| edge != (from, to)));
                !has_path_connecting(&rest, NodeIndex::new(from), NodeIndex::new(to), None)
            };
            assert_eq!(essential(NODES, &edges), Vec::from_iter(edges.iter().copied().filter(is_essential)));
        }
    }
}
