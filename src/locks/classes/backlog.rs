//! Puts off the naming of a process's locks for as long as no inversion of classes is possible.
//!
//! Names may take seconds to read from the DWARF of a large program. Until then, all locks outside modules count as one
//! node and each symbol as another, and classes can have a cycle only if those do.

use std::hash::BuildHasher;
use std::sync::Arc;

use agent::Layout;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use petgraph::graphmap::DiGraphMap;

use super::nestings::{Hold, Item, Nesting};
use crate::report::{Resolver, split_bit};

/// Past this many holds they are named all the same, which folds most of them together.
const MOST_HOLDS: usize = 1 << 12;
/// The node of all locks outside modules.
const HEAP: u64 = 0;

#[derive(Default)]
pub struct Backlog {
    items: Vec<(Arc<Layout>, Item)>,
    holds: usize,
    graph: DiGraphMap<u64, (), RandomState>,
    /// The code that has nested two locks of a node. Two of its classes are inverted only by a second such piece.
    loops: HashMap<u64, u64>,
    has_loops: bool,
}

impl Backlog {
    /// Says whether its items must now be judged.
    pub fn add(&mut self, layout: &Arc<Layout>, item: Item, resolver: &mut Resolver) -> bool {
        let is_due = match &item {
            Item::Nesting(nesting) => {
                self.nest(nesting, layout, resolver);
                self.has_loops
            }
            Item::Cycle(..) => true,
            Item::Searched => petgraph::algo::is_cyclic_directed(&self.graph),
            Item::Retraction(_) | Item::Ended => false,
        };
        self.holds += 1;
        self.items.push((Arc::clone(layout), item));
        is_due || self.holds > MOST_HOLDS
    }

    pub fn into_items(self) -> Vec<(Arc<Layout>, Item)> {
        self.items
    }

    fn nest(&mut self, Nesting { held, wanted, stack, .. }: &Nesting, layout: &Layout, resolver: &mut Resolver) {
        let mut node = |hold: &Hold| {
            let Some((loaded, at)) = layout.locate(split_bit(hold.address).0) else { return HEAP };
            let start = resolver.classes(&loaded.module).0.symbol_name(at).map_or(at, |name| name.start);
            start.0.wrapping_add(loaded.bias)
        };
        let to = node(wanted);
        for hold in held {
            match node(hold) {
                from if from == to => {
                    let code = self.loops.hasher().hash_one((hold.site, stack));
                    self.has_loops |= *self.loops.entry(to).or_insert(code) != code;
                }
                from => _ = self.graph.add_edge(from, to, ()),
            }
        }
        self.holds += held.len();
    }
}
