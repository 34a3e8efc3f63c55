//! Has a lock graph shed in time, and enters what it has.

use lock_graph::Graph;

use super::{LEAST_SHED, Meter, Part, ledger};

pub const CYCLE_IS_MISSED: &str = "a cycle through the locks that were forgotten is missed";

#[derive(Default)]
pub struct GraphKeeper {
    meter: Meter,
    /// The graph's own cap, while it has a lower one.
    usual: Option<usize>,
    /// What the graph had evicted at the last call.
    evicted: usize,
}

impl GraphKeeper {
    /// It follows an event. The graph may have new cycles after it.
    #[inline]
    pub fn keep(&mut self, graph: &mut Graph) {
        if super::is_limited() {
            self.keep_within_limit(graph);
        }
    }

    fn keep_within_limit(&mut self, graph: &mut Graph) {
        // Its tables and sweeps take half more.
        let (weight, was_capped) = (graph.bytes() as isize * 3 / 2, self.usual.is_some());
        let mut is_shed = was_capped;
        match self.meter.due(1) {
            Some(spare) if 2 * weight < spare => self.uncap(graph),
            Some(_) if weight < LEAST_SHED as isize => {}
            // A graph uses the room of its evicted locks again, but gives memory back only all at once.
            Some(..0) => {
                graph.evict_all();
                self.uncap(graph);
                is_shed = true;
            }
            Some(spare) if weight > spare && !was_capped => self.usual = Some(graph.limit(graph.bytes())),
            _ => {}
        }
        let new = graph.evicted_bytes() - std::mem::replace(&mut self.evicted, graph.evicted_bytes());
        if new > 0 && is_shed {
            ledger::note(Part::Locks, new, || CYCLE_IS_MISSED);
        }
    }

    fn uncap(&mut self, graph: &mut Graph) {
        self.usual.take().map(|usual| graph.limit(usual));
    }
}
