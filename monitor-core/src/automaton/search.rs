//! Asks whether a goal can be reached in a graph that is built as it is explored.

use std::hash::Hash;

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::Refused;

/// Whether some path from `start` reaches a node for which `expand` gives no successors but `None`.
/// `known` keeps what has been learnt for the next search.
pub fn reaches_goal<N: Copy + Eq + Hash>(
    start: N,
    known: &mut HashMap<N, bool>,
    mut expand: impl FnMut(N) -> Result<Option<Vec<N>>, Refused>,
) -> Result<bool, Refused> {
    if let Some(&answer) = known.get(&start) {
        return Ok(answer);
    }
    let mut parents = IndexMap::<N, usize, foldhash::fast::RandomState>::from_iter([(start, 0)]);
    let mut next = 0;
    while let Some((&node, _)) = parents.get_index(next) {
        let successors = match known.get(&node) {
            Some(&reaches) => (!reaches).then(Vec::new),
            None => expand(node)?,
        };
        let Some(successors) = successors else {
            let path = std::iter::successors(Some(next), |&index| (index > 0).then(|| parents[index]));
            known.extend(path.filter_map(|index| Some((*parents.get_index(index)?.0, true))));
            return Ok(true);
        };
        successors.into_iter().for_each(|successor| _ = parents.entry(successor).or_insert(next));
        next += 1;
    }
    known.extend(parents.into_keys().map(|node| (node, false)));
    Ok(false)
}

/// Marks every node from which a marked one can be reached.
pub fn spread_backwards(marked: &mut [bool], edges: impl Iterator<Item = (usize, usize)>) {
    let mut reversed: Vec<_> = edges.map(|(from, to)| (to, from)).collect();
    reversed.sort_unstable();
    let mut pending: Vec<_> = (0..marked.len()).filter(|&node| marked[node]).collect();
    while let Some(node) = pending.pop() {
        let first = reversed.partition_point(|&(to, _)| to < node);
        let sources = reversed[first..].iter().take_while(|&&(to, _)| to == node).map(|&(_, from)| from);
        pending.extend(sources.filter(|&from| !std::mem::replace(&mut marked[from], true)));
    }
}
