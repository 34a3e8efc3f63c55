//! Vector clocks as trees that share what they have in common, so that one more costs a path, however wide they are.

use std::sync::Arc;

use foldhash::HashSet;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;
/// A node, its counts of references and the allocator's header.
const NODE_BYTES: usize = size_of::<Node>() + 24;

/// A place on a chain. Each tick of a chain happens before the next. No tick has the time 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tick {
    pub chain: usize,
    pub time: u64,
}

/// The latest tick of each chain that is known to be over.
#[derive(Clone, Default)]
pub struct Clock {
    root: Tree,
    /// How many branches lie above a leaf.
    height: u32,
}

type Tree = Option<Arc<Node>>;

#[derive(Clone)]
enum Node {
    Leaf([u64; WIDTH]),
    Branch([Tree; WIDTH]),
}

impl Clock {
    /// The ticks of the first few chains.
    pub fn first_ticks(&self) -> impl Iterator<Item = Tick> {
        let times = self.leaf(0).into_iter().flatten().enumerate();
        times.filter(|&(_, &time)| time > 0).map(|(chain, &time)| Tick { chain, time })
    }

    pub fn covers(&self, tick: Tick) -> bool {
        self.leaf(tick.chain).is_some_and(|times| times[digit(tick.chain, 0)] >= tick.time)
    }

    pub fn add(&mut self, tick: Tick) {
        if self.covers(tick) {
            return;
        }
        self.grow_to(height_of(tick.chain));
        let mut tree = &mut self.root;
        for height in (0..=self.height).rev() {
            let empty = || if height == 0 { Node::Leaf([0; WIDTH]) } else { Node::Branch(Default::default()) };
            match Arc::make_mut(tree.get_or_insert_with(|| empty().into())) {
                Node::Branch(children) => tree = &mut children[digit(tick.chain, height)],
                Node::Leaf(times) => return times[digit(tick.chain, 0)] = tick.time,
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let mut other = other.clone();
        self.grow_to(other.height);
        other.grow_to(self.height);
        if let Some(root) = merged(&self.root, &other.root) {
            self.root = Some(root);
        }
    }

    /// Equal for clocks that share all their memory.
    pub fn identity(&self) -> usize {
        self.root.as_ref().map_or(0, |root| Arc::as_ptr(root).addr())
    }

    /// About what it costs beside the clock that it was made from.
    pub fn path_bytes(&self) -> usize {
        self.root.as_ref().map_or(0, |_| (self.height as usize + 1) * NODE_BYTES)
    }

    /// What some clocks cost together.
    pub fn total_bytes<'a>(clocks: impl Iterator<Item = &'a Self>) -> usize {
        let (mut seen, mut open) = (HashSet::default(), clocks.flat_map(|clock| &clock.root).collect::<Vec<_>>());
        while let Some(node) = open.pop() {
            if let (true, Node::Branch(children)) = (seen.insert(Arc::as_ptr(node)), &**node) {
                open.extend(children.iter().flatten());
            }
        }
        seen.len() * NODE_BYTES
    }

    fn leaf(&self, chain: usize) -> Option<&[u64; WIDTH]> {
        let (mut node, mut height) = (self.root.as_ref().filter(|_| height_of(chain) <= self.height)?, self.height);
        loop {
            match &**node {
                Node::Leaf(times) => return Some(times),
                Node::Branch(children) => node = children[digit(chain, height)].as_ref()?,
            }
            height -= 1;
        }
    }

    fn grow_to(&mut self, height: u32) {
        while self.height < height {
            self.height += 1;
            if self.root.is_some() {
                let children = std::array::from_fn(|_| self.root.take());
                self.root = Some(Node::Branch(children).into());
            }
        }
    }
}

fn digit(chain: usize, height: u32) -> usize {
    (chain >> (BITS * height)) % WIDTH
}

/// The height of the lowest tree that has room for a chain.
fn height_of(chain: usize) -> u32 {
    chain.max(1).ilog2() / BITS
}

/// The later times of two trees of one height; `None` if those are all `own`'s.
fn merged(own: &Tree, other: &Tree) -> Tree {
    let (Some(own), Some(other)) = (own, other) else { return other.clone() };
    match (&**own, &**other) {
        _ if Arc::ptr_eq(own, other) => None,
        (Node::Leaf(ours), Node::Leaf(theirs)) => {
            let later = std::array::from_fn(|index| ours[index].max(theirs[index]));
            (later != *ours).then(|| if later == *theirs { Arc::clone(other) } else { Node::Leaf(later).into() })
        }
        (Node::Branch(ours), Node::Branch(theirs)) => {
            let mut news: [Tree; WIDTH] = std::array::from_fn(|index| merged(&ours[index], &theirs[index]));
            let has_news = news.iter().any(Option::is_some);
            let child = |index: usize| news[index].take().or_else(|| ours[index].clone());
            has_news.then(|| Node::Branch(std::array::from_fn(child)).into())
        }
        _ => unreachable!("the trees have one height"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn clocks_agree_with_maps() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut all = vec![(Clock::default(), BTreeMap::<usize, u64>::new()); 6];
        for _ in 0..2000 {
            let (own, other) = (random.usize(..6), all[random.usize(..6)].clone());
            let (clock, map) = &mut all[own];
            let chains = 1 << random.u32(..14);
            let tick = Tick { chain: random.usize(..chains), time: random.u64(1..50) };
            let news = match random.u8(..8) {
                0 => {
                    (*clock, *map) = Default::default();
                    BTreeMap::new()
                }
                1 | 2 => {
                    clock.merge(&other.0);
                    other.1
                }
                _ => {
                    clock.add(tick);
                    BTreeMap::from([(tick.chain, tick.time)])
                }
            };
            for (chain, time) in news {
                map.entry(chain).and_modify(|known| *known = time.max(*known)).or_insert(time);
            }
            for (clock, map) in &all {
                for &chain in map.keys().chain([&tick.chain]) {
                    let time = map.get(&chain).copied().unwrap_or(0);
                    assert!(time == 0 || clock.covers(Tick { chain, time }));
                    assert!(!clock.covers(Tick { chain, time: time + 1 }));
                }
            }
        }
    }
}
