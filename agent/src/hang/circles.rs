//! Picks, from the threads that are stuck, the circles that are the cause. The others only queue behind those.

use foldhash::{HashMap, HashSet};

use super::knots::{self, Node};
use super::wait::Word;
use super::wait_graph::{Tie, WaitGraph};

/// For each node that is stuck, the place among its children of the one that a report follows.
pub struct Choice<'a> {
    pub graph: &'a WaitGraph<'a>,
    chosen: Vec<Option<usize>>,
}

impl<'a> Choice<'a> {
    pub fn new(graph: &'a WaitGraph<'a>) -> Self {
        let stuck = knots::stuck(&graph.nodes);
        let choose = |(node, &is_stuck): (&Node, &bool)| node.children().iter().position(|&it| is_stuck && stuck[it]);
        Self { graph, chosen: graph.nodes.iter().zip(&stuck).map(choose).collect() }
    }

    /// Why a thread that is stuck is so.
    pub fn tie(&self, thread: usize) -> Option<Tie> {
        Some(self.graph.ties[thread][self.chosen[thread]?])
    }

    fn child(&self, node: usize) -> Option<usize> {
        Some(self.graph.nodes[node].children()[self.chosen[node]?])
    }

    pub fn circles(&self) -> Vec<Vec<usize>> {
        let count = self.graph.threads.len();
        let next_thread = |node| std::iter::successors(self.child(node), |&it| self.child(it)).find(|&it| it < count);
        let mut next = HashMap::from_iter((0..count).filter_map(|node| Some((node, next_thread(node)?))));
        let refused = (0..count).filter(|&node| self.tie(node) == Some(Tie::Refused));
        let waits_for_mutex =
            |node: usize| self.graph.threads[node].1.wait().is_some_and(|it| matches!(it.word, Word::Mutex(_)));
        close(&mut next, refused.collect(), waits_for_mutex);
        among(next)
    }

    /// The threads of a circle, and after them all others that must be stuck for it to be.
    pub fn witnesses(&self, circle: &[usize]) -> Vec<usize> {
        let (mut found, mut seen) = (circle.to_vec(), HashSet::from_iter(circle.iter().copied()));
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            let children = match &self.graph.nodes[node] {
                Node::Any(_) => Vec::from_iter(self.child(node)),
                Node::All(children) => children.clone(),
            };
            found.extend(children.into_iter().filter(|&child| seen.insert(child)));
            next += 1;
        }
        found.retain(|&node| node < self.graph.threads.len());
        found
    }
}

/// Each begins with its lowest number, and they are in the order of those.
fn among(mut next: HashMap<usize, usize>) -> Vec<Vec<usize>> {
    let mut circles = Vec::new();
    for mut thread in Vec::from_iter(next.keys().copied()) {
        let mut path = Vec::new();
        while let Some(awaited) = next.remove(&thread) {
            path.push(std::mem::replace(&mut thread, awaited));
        }
        if let Some(start) = path.iter().position(|&earlier| earlier == thread) {
            let mut circle = path.split_off(start);
            let lowest = (0..circle.len()).min_by_key(|&place| circle[place]);
            circle.rotate_left(lowest.unwrap_or(0));
            circles.push(circle);
        }
    }
    circles.sort();
    circles
}

/// Has each of some threads, which wait for nobody that is known, wait for the end of a line of those that wait for it.
fn close(next: &mut HashMap<usize, usize>, heads: Vec<usize>, can_be_in_line: impl Fn(usize) -> bool) {
    if heads.is_empty() {
        return;
    }
    let mut waiters = Vec::from_iter(next.iter().map(|(&from, &to)| (to, from)).filter(|it| can_be_in_line(it.1)));
    waiters.sort_by_key(|&(_, from)| std::cmp::Reverse(from));
    let behind = HashMap::from_iter(waiters);
    for head in heads {
        let last = std::iter::successors(behind.get(&head), |thread| behind.get(thread)).take(behind.len()).last();
        next.extend(last.map(|&last| (head, last)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_only_lead_to_a_circle_are_left_out() {
        let next = [(1, 4), (4, 3), (3, 2), (2, 4), (5, 5), (6, 7), (7, 8), (9, 1)];
        assert_eq!(among(next.into_iter().collect()), [vec![2, 4, 3], vec![5]]);
    }
}
