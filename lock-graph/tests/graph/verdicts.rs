//! One small history for each rule.

use rvtrace_lock_graph::{Hold, Latency, Lock, Place, ThreadId};

use crate::{exclusive, found, nest, new_graph, place, shared, take};

const A: u64 = 0xa;
const B: u64 = 0xb;
const C: u64 = 0xc;
const D: u64 = 0xd;

#[test]
fn an_inversion_is_told_once_with_both_witnesses() {
    let mut graph = new_graph();
    graph.lock_created(place(A), 77);
    for thread in 1..100 {
        nest(&mut graph, 2 * thread, 10, A, B);
        nest(&mut graph, 2 * thread + 1, 20, B, A);
    }
    let [cycle] = &graph.take_cycles()[..] else { panic!("not one cycle") };
    let [first, second] = &cycle.steps[..] else { panic!("not two steps") };
    assert_eq!((first.thread, second.thread, cycle.latent), (ThreadId(2), ThreadId(3), None));
    assert_eq!(first.held.lock, Lock { place: place(A), created_at: Some(77) });
    assert_eq!((first.wanted.lock, second.wanted.lock), (second.held.lock, first.held.lock));
    assert_eq!((first.wanted.site, &second.stack[..]), (10, &[20, 1, 2, 3][..]));
}

#[test]
fn one_dependency_can_close_cycles_at_distinct_sites() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, A, C);
    nest(&mut graph, 2, 20, A, B);
    nest(&mut graph, 3, 30, B, C);
    nest(&mut graph, 4, 40, C, A);
    assert_eq!(found(&mut graph), [(2, None), (3, None)]);
}

#[test]
fn a_gated_cycle_becomes_real_once_the_gate_is_missing() {
    let mut graph = new_graph();
    take(&mut graph, 1, 10, &[exclusive(C), exclusive(A), exclusive(B)]);
    take(&mut graph, 2, 20, &[shared(C), exclusive(B), exclusive(A)]);
    assert_eq!(found(&mut graph), [(2, Some(Latency::Gate(Some(Lock { place: place(C), created_at: None }))))]);
    nest(&mut graph, 2, 20, B, A);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn the_one_ungated_witness_outlasts_many_gated_ones() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, A, B);
    (2..1000).for_each(|thread| take(&mut graph, thread, 10, &[exclusive(C), exclusive(A), exclusive(B)]));
    take(&mut graph, 1000, 20, &[exclusive(C), exclusive(B), exclusive(A)]);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn readers_neither_gate_nor_block_each_other() {
    let mut graph = new_graph();
    take(&mut graph, 1, 10, &[shared(A), shared(B)]);
    take(&mut graph, 2, 20, &[shared(B), shared(A)]);
    assert_eq!(found(&mut graph), []);
    take(&mut graph, 1, 30, &[shared(A), exclusive(C), exclusive(D)]);
    take(&mut graph, 2, 40, &[shared(A), exclusive(D), exclusive(C)]);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn a_cycle_of_three_needs_three_threads() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, A, B);
    nest(&mut graph, 1, 20, B, C);
    nest(&mut graph, 2, 30, C, A);
    assert_eq!(found(&mut graph), [(3, Some(Latency::SameThread))]);
    nest(&mut graph, 3, 20, B, C);
    assert_eq!(found(&mut graph), [(3, None)]);
}

#[test]
fn creation_orders_only_what_came_before_it() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, A, B);
    graph.order().spawned(ThreadId(1), ThreadId(2));
    nest(&mut graph, 2, 20, B, A);
    assert_eq!(found(&mut graph), [(2, Some(Latency::Ordered))]);
    nest(&mut graph, 1, 10, A, B);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn a_lock_ends_by_destroy_create_or_stamp_but_not_by_another_kind() {
    let other_kind = Place { address: B, kind: 1 };
    for way in 0..4 {
        let mut graph = new_graph();
        nest(&mut graph, 1, 10, A, B);
        match way {
            0 => graph.lock_destroyed(place(B)),
            1 => graph.lock_created(place(B), 5),
            2 => take(&mut graph, 1, 10, &[exclusive(C), Hold { stamp: 9, ..exclusive(B) }]),
            _ => graph.lock_created(other_kind, 5),
        }
        nest(&mut graph, 2, 20, B, A);
        assert_eq!(found(&mut graph).len(), usize::from(way == 3), "way {way}");
    }
}

#[test]
fn a_cycle_is_found_though_its_locks_end_before_the_search() {
    let mut graph = new_graph();
    [(1, A, B), (2, B, C), (3, C, A)].into_iter().for_each(|(thread, from, to)| nest(&mut graph, thread, 10, from, to));
    [A, B, C].into_iter().for_each(|lock| graph.lock_destroyed(place(lock)));
    assert_eq!(found(&mut graph), [(3, None)]);
}

#[test]
fn impossible_histories_do_no_harm() {
    let (mut graph, mut random) = (rvtrace_lock_graph::Graph::new(2000), fastrand::Rng::with_seed(1));
    for _ in 0..50_000 {
        let (thread, other, address) = (ThreadId(random.u32(..5)), ThreadId(random.u32(..5)), random.u64(..6));
        match random.u8(..12) {
            0 => graph.order().spawned(thread, other),
            1 => graph.order().ended(thread, address),
            2 => graph.order().joined(thread, address),
            3 => graph.order().arrived(thread, address),
            4 => graph.order().departed(thread, address),
            5 => graph.lock_created(place(address), address),
            6 => graph.lock_destroyed(place(address)),
            _ => {
                let count = random.usize(1..5);
                let hold =
                    |_| Hold { stamp: random.u32(..20) / 19, shared: random.bool(), ..exclusive(random.u64(..6)) };
                take(&mut graph, thread.0, address, &(0..count).map(hold).collect::<Vec<_>>());
            }
        }
        assert!(graph.bytes() <= 2000);
    }
}

#[test]
fn a_gate_that_can_deadlock_makes_no_note() {
    // A and B are wrappers around C and D.
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, A, B);
    take(&mut graph, 1, 11, &[A, C, B, D].map(exclusive));
    nest(&mut graph, 2, 20, B, A);
    take(&mut graph, 2, 21, &[B, D, A, C].map(exclusive));
    assert_eq!(found(&mut graph), [(2, None)]);
}
