//! The strongly connected components that can be reached from some locks, by Tarjan's algorithm without recursion.

use crate::edges::{Edge, Edges, FROM, Node, TO};
use crate::slab::Id;

/// The `visit` of a lock whose component is known. It is higher than any other, so it lowers nothing.
const DONE: u32 = u32::MAX;

struct Frame {
    node: Id<Node>,
    edge: Option<Id<Edge>>,
    lowest: u32,
}

/// The components of more than one lock, and how many locks and edges it took to find them.
pub fn reachable(graph: &mut Edges, roots: &[Id<Node>]) -> (Vec<Vec<Id<Node>>>, usize) {
    let Edges { nodes, edges, .. } = graph;
    let (mut components, mut steps) = (Vec::new(), 0);
    let (mut frames, mut open, mut visited) = (Vec::<Frame>::new(), Vec::new(), Vec::new());
    for &root in roots {
        let mut entering = nodes.get(root).is_some_and(|node| node.visit == 0).then_some(root);
        loop {
            steps += 1;
            if let Some(node) = entering.take() {
                open.push(node);
                visited.push(node);
                // Open locks are numbered by their place on the stack, from 1.
                nodes[node].visit = open.len() as u32;
                frames.push(Frame { node, edge: nodes[node].first(FROM), lowest: nodes[node].visit });
            }
            let Some(frame) = frames.last_mut() else { break };
            if let Some(edge) = frame.edge.map(|edge| &edges[edge]) {
                frame.edge = edge.next[FROM];
                match nodes[edge.ends[TO]].visit {
                    0 => entering = Some(edge.ends[TO]),
                    visit => frame.lowest = frame.lowest.min(visit),
                }
                continue;
            }
            let (lowest, is_root) = (frame.lowest, frame.lowest == nodes[frame.node].visit);
            frames.pop();
            if is_root {
                let members = &open[lowest as usize - 1..];
                members.iter().for_each(|&member| nodes[member].visit = DONE);
                components.extend((members.len() > 1).then(|| members.to_vec()));
                open.truncate(lowest as usize - 1);
            } else if let Some(parent) = frames.last_mut() {
                parent.lowest = parent.lowest.min(lowest);
            }
        }
    }
    visited.into_iter().for_each(|node| nodes[node].visit = 0);
    (components, steps)
}
