//! Threads that hold thousands of locks at once.

use rvtrace_lock_graph::{Graph, Hold, Latency, ThreadId};

use crate::{exclusive, found, nest, new_graph, place, take};

const STRIPES: u64 = 2000;
const PILED: usize = 514;
const GATE: u64 = 1 << 20;

fn lock_all(graph: &mut Graph, thread: u32, site: u64, addresses: impl IntoIterator<Item = u64>) {
    let locks = Vec::from_iter(addresses.into_iter().map(|address| Hold { site, ..exclusive(address) }));
    // The waits under fewer locks have ordinary edges, which are slow to add without optimisation.
    (PILED..=locks.len()).for_each(|count| take(graph, thread, site, &locks[..count]));
}

#[test]
fn a_pile_takes_linear_room_and_any_two_of_its_locks_can_be_inverted() {
    for (later, earlier) in [(STRIPES - 1, 0), (1500, 700), (1001, 1000)] {
        let mut graph = new_graph();
        lock_all(&mut graph, 1, 10, 0..STRIPES);
        lock_all(&mut graph, 2, 20, 0..STRIPES);
        assert_eq!(found(&mut graph), []);
        nest(&mut graph, 3, 30, later, earlier);
        let found = found(&mut graph);
        assert_eq!(found.iter().filter(|&&cycle| cycle == (2, None)).count(), 2, "{found:?}");
        assert!(graph.bytes() < 4 << 20, "{}", graph.bytes());
    }
}

#[test]
fn a_gate_at_the_bottom_counts_even_once_it_has_ended() {
    let mut graph = new_graph();
    lock_all(&mut graph, 1, 10, [GATE].into_iter().chain(0..STRIPES));
    take(&mut graph, 2, 20, &[GATE, 1500, 700].map(exclusive));
    graph.lock_destroyed(place(GATE));
    let found = found(&mut graph);
    assert!(!found.is_empty() && found.iter().all(|(_, latent)| matches!(latent, Some(Latency::Gate(_)))), "{found:?}");
}

#[test]
fn opposite_piles_are_a_real_cycle() {
    let mut graph = new_graph();
    lock_all(&mut graph, 1, 10, (1000..1600).chain(0..100));
    lock_all(&mut graph, 2, 20, (2000..2600).chain((0..100).rev()));
    assert!(found(&mut graph).contains(&(2, None)));
}

#[test]
fn a_rare_site_is_tried_before_gated_piles_use_up_the_budget() {
    let mut graph = new_graph();
    lock_all(&mut graph, 1, 10, [GATE].into_iter().chain(0..STRIPES));
    lock_all(&mut graph, 2, 20, [GATE].into_iter().chain((0..STRIPES).rev()));
    graph.settle();
    nest(&mut graph, 3, 30, 1900, 100);
    graph.settle();
    assert!(graph.take_cycles().iter().any(|cycle| cycle.latent.is_none()));
    assert!(graph.losses().unfinished_searches > 0);
}

#[test]
fn piles_that_fill_the_graph_make_way_for_other_locks() {
    let (mut graph, mut random) = (Graph::new(1 << 20), fastrand::Rng::with_seed(1));
    nest(&mut graph, 1, 20, GATE, GATE + 1);
    for _ in 0..40 {
        take(&mut graph, 2, 10, &Vec::from_iter((0..STRIPES).filter(|_| random.bool()).map(exclusive)));
    }
    nest(&mut graph, 3, 30, GATE + 1, GATE);
    assert_eq!(found(&mut graph), [(2, None)]);
    assert!(graph.losses().evicted > 0);
}

#[test]
fn a_new_lock_in_the_place_of_a_piled_one_has_no_history_of_it() {
    let mut graph = new_graph();
    let locks = Vec::from_iter((0..=600).map(exclusive));
    take(&mut graph, 1, 10, &locks);
    graph.lock_created(place(5), 1);
    nest(&mut graph, 2, 20, 600, 5);
    assert_eq!(found(&mut graph), []);
    take(&mut graph, 1, 10, &locks);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn a_pile_outlives_the_forgetting_of_another_thread() {
    let mut graph = new_graph();
    lock_all(&mut graph, 1, 10, 0..700);
    lock_all(&mut graph, 2, 10, 0..700);
    graph.forget_dependencies(ThreadId(1));
    nest(&mut graph, 1, 20, 690, 100);
    assert_eq!(found(&mut graph), [(2, None)]);
}

#[test]
fn short_lived_piles_leave_nothing_and_the_cap_holds_for_others() {
    const CAP: usize = 1 << 20;
    for are_destroyed in [true, false] {
        let mut graph = Graph::new(CAP);
        for first in (0..30_000).step_by(600) {
            take(&mut graph, 1, 10, &Vec::from_iter((first..first + 600).chain([GATE]).map(exclusive)));
            (first..first + 600).filter(|_| are_destroyed).for_each(|address| graph.lock_destroyed(place(address)));
            assert!(graph.bytes() <= CAP);
        }
        assert_eq!(graph.losses().evicted == 0, are_destroyed);
    }
}
