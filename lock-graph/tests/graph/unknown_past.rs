//! What a graph makes of a history that has parts missing.

use rvtrace_lock_graph::{Latency, ThreadId};

use crate::{found, nest, new_graph};

#[test]
fn nothing_from_before_a_gap_is_in_a_later_cycle() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, 0xa, 0xb);
    graph.forget_past();
    nest(&mut graph, 2, 20, 0xb, 0xa);
    assert_eq!(found(&mut graph), []);
    nest(&mut graph, 1, 10, 0xa, 0xb);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn a_cycle_from_before_a_gap_is_found_and_is_not_told_again() {
    let mut graph = new_graph();
    for expected in [&[(3, None)][..], &[]] {
        (0..3).for_each(|own| nest(&mut graph, own, own.into(), own.into(), (u64::from(own) + 1) % 3));
        graph.forget_past();
        assert_eq!(found(&mut graph), expected);
    }
}

#[test]
fn only_the_dependencies_of_one_thread_are_forgotten() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, 0xa, 0xb);
    nest(&mut graph, 1, 11, 0xc, 0xd);
    nest(&mut graph, 2, 11, 0xc, 0xd);
    graph.forget_dependencies(ThreadId(1));
    nest(&mut graph, 3, 20, 0xb, 0xa);
    assert_eq!(found(&mut graph), []);
    nest(&mut graph, 3, 21, 0xd, 0xc);
    let threads = graph.take_cycles().into_iter().flat_map(|cycle| cycle.steps).map(|step| step.thread.0);
    assert_eq!(Vec::from_iter(threads), [2, 3]);
}

#[test]
fn a_thread_that_turns_up_may_be_leaving_a_join_or_a_barrier() {
    for is_join in [true, false] {
        let mut graph = new_graph();
        graph.forget_past();
        nest(&mut graph, 1, 10, 0xa, 0xb);
        if is_join {
            graph.order().ended(ThreadId(1), 9)
        } else {
            graph.order().arrived(ThreadId(1), 9)
        }
        nest(&mut graph, 2, 20, 0xb, 0xa);
        assert_eq!(found(&mut graph), [(2, Some(Latency::Ordered))]);
    }
}

#[test]
fn no_unseen_join_waits_for_a_thread_whose_creation_was_seen() {
    let mut graph = new_graph();
    graph.forget_past();
    graph.order().joined(ThreadId(0), 8);
    graph.order().spawned(ThreadId(0), ThreadId(1));
    nest(&mut graph, 1, 10, 0xa, 0xb);
    graph.order().ended(ThreadId(1), 9);
    nest(&mut graph, 2, 20, 0xb, 0xa);
    assert_eq!(found(&mut graph), [(2, None)]);
}
