//! The graph, through its public interface.

mod brute_force;
mod piles;
mod scale;
mod unknown_past;
mod verdicts;

use rvtrace_lock_graph::{Dependency, Graph, Hold, Latency, Place, ThreadId};

fn new_graph() -> Graph {
    Graph::new(256 << 20)
}

fn place(address: u64) -> Place {
    Place { address, kind: 0 }
}

fn exclusive(address: u64) -> Hold {
    Hold { place: place(address), stamp: 0, shared: false, site: 0 }
}

fn shared(address: u64) -> Hold {
    Hold { shared: true, ..exclusive(address) }
}

/// The thread takes the last lock at `site` while it holds the others.
fn take(graph: &mut Graph, thread: u32, site: u64, locks: &[Hold]) {
    let (&wanted, held) = locks.split_last().unwrap();
    graph.add(Dependency { thread: ThreadId(thread), wanted: Hold { site, ..wanted }, held, stack: &[site, 1, 2, 3] });
}

fn nest(graph: &mut Graph, thread: u32, site: u64, outer: u64, inner: u64) {
    take(graph, thread, site, &[exclusive(outer), exclusive(inner)]);
}

/// The length and latency of each new cycle.
fn found(graph: &mut Graph) -> Vec<(usize, Option<Latency>)> {
    graph.settle();
    assert_eq!(graph.losses().unfinished_searches, 0);
    graph.take_cycles().iter().map(|cycle| (cycle.steps.len(), cycle.latent)).collect()
}
