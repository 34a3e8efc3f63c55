//! Finds what can never go on, among things that wait for each other.

/// When something is stuck.
pub enum Node {
    /// If any of these is.
    Any(Vec<usize>),
    /// If all of these are. The first is the one that a report leads to.
    All(Vec<usize>),
}

impl Node {
    pub fn children(&self) -> &[usize] {
        let (Self::Any(children) | Self::All(children)) = self;
        children
    }
}

/// The largest set of nodes that keep each other stuck.
pub fn stuck(nodes: &[Node]) -> Vec<bool> {
    let mut parents = vec![Vec::new(); nodes.len()];
    for (parent, node) in nodes.iter().enumerate() {
        node.children().iter().for_each(|&child| parents[child].push(parent));
    }
    // How many more of its children must come free before a node does.
    let mut lacks = Vec::from_iter(nodes.iter().map(|node| if let Node::Any(any) = node { any.len() } else { 1 }));
    let mut freed = Vec::from_iter((0..nodes.len()).filter(|&node| lacks[node] == 0));
    while let Some(child) = freed.pop() {
        for &parent in &parents[child] {
            freed.extend((lacks[parent] == 1).then_some(parent));
            lacks[parent] = lacks[parent].saturating_sub(1);
        }
    }
    lacks.into_iter().map(|lacks| lacks > 0).collect()
}

#[cfg(test)]
mod tests {
    use super::Node::{All, Any};
    use super::*;

    #[test]
    fn one_free_child_frees_a_node_that_needs_all_of_them_stuck() {
        let nodes = [Any(vec![]), Any(vec![0, 2]), Any(vec![1]), All(vec![0, 1]), All(vec![1, 4]), Any(vec![3])];
        assert_eq!(stuck(&nodes), [false, true, true, false, true, false]);
    }
}
