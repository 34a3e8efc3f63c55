//! Large histories: few reports, finished searches and flat memory.

use rvtrace_lock_graph::{Graph, Hold, Latency, ThreadId};

use crate::{exclusive, found, nest, new_graph, place, take};

const FLAT: usize = 1 << 20;
const MAIN: ThreadId = ThreadId(0);

fn random_pairs(locks: u64, count: usize) -> impl Iterator<Item = (u32, u64, u64)> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..count).map(move |_| (random.u32(..8), random.u64(..locks), random.u64(..locks)))
}

#[test]
fn accounts_in_any_order_at_one_site_are_few_findings() {
    let mut graph = new_graph();
    random_pairs(20_000, 60_000).for_each(|(thread, from, to)| nest(&mut graph, thread, 10, from, to));
    let found = found(&mut graph);
    assert!(found.iter().any(|(_, latent)| latent.is_none()) && found.len() <= 4, "{found:?}");
}

#[test]
fn one_stray_transfer_among_sorted_accounts_is_found() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 10, 5, 10_000);
    nest(&mut graph, 2, 10, 10_000, 19_000);
    random_pairs(20_000, 60_000)
        .for_each(|(thread, one, other)| nest(&mut graph, thread, 10, one.min(other), one.max(other)));
    assert_eq!(found(&mut graph), []);
    nest(&mut graph, 9, 20, 19_000, 5);
    assert_eq!(found(&mut graph), [(3, None)]);
}

#[test]
fn a_dense_graph_is_judged_to_the_end() {
    for (threads, gates, real) in [(8, 0, 1), (1, 0, 0), (8, 1, 0)] {
        let mut graph = new_graph();
        for (thread, from, to) in random_pairs(300, 30_000) {
            take(&mut graph, thread % threads, 10, &[exclusive(5000), exclusive(from), exclusive(to)][1 - gates..]);
        }
        let found = found(&mut graph);
        assert_eq!(found.iter().filter(|(length, latent)| *length == 2 && latent.is_none()).count(), real);
        assert!((1..=4).contains(&found.len()), "{found:?}");
    }
}

#[test]
fn a_ring_of_philosophers_is_one_cycle() {
    for (threads, latent) in [(1000, None), (999, Some(Latency::SameThread))] {
        let mut graph = new_graph();
        (0..1000).for_each(|seat| nest(&mut graph, seat as u32 % threads, 10, seat, (seat + 1) % 1000));
        assert_eq!(found(&mut graph), [(1000, latent)]);
    }
}

#[test]
fn a_ring_that_every_thread_goes_round_is_real() {
    let mut graph = new_graph();
    for thread in 0..64 {
        (0..40).for_each(|seat| nest(&mut graph, thread, 10, seat, (seat + 1) % 40));
    }
    // It is latent while fewer than 40 threads have gone round.
    assert_eq!(found(&mut graph), [(40, Some(Latency::SameThread)), (40, None)]);
}

#[test]
fn short_lived_locks_leave_nothing() {
    let mut graph = new_graph();
    nest(&mut graph, 1, 5, 2, 3);
    for round in 0..40_000 {
        let brief = 100 + round;
        graph.lock_created(place(brief), 1);
        nest(&mut graph, 1, 10, 1, brief);
        take(&mut graph, 1, 20, &[exclusive(1), exclusive(brief), exclusive(2)]);
        graph.lock_destroyed(place(brief));
        take(&mut graph, 1, 30, &[exclusive(1), Hold { stamp: round as u32, ..exclusive(4) }]);
        assert!(graph.bytes() < FLAT);
    }
    assert_eq!((found(&mut graph), graph.losses().evicted), (vec![], 0));
}

#[test]
fn short_lived_threads_leave_nothing() {
    for (is_joined, latent) in [(true, Some(Latency::Ordered)), (false, None)] {
        let mut graph = new_graph();
        for batch in 0..400 {
            let threads = (1..=50).map(|index| ThreadId(batch * 50 + index));
            threads.clone().for_each(|thread| graph.order().spawned(MAIN, thread));
            for thread in threads.clone() {
                nest(&mut graph, thread.0, 10, 1, 2);
                graph.order().ended(thread, thread.0.into());
            }
            threads.filter(|_| is_joined).for_each(|thread| graph.order().joined(MAIN, thread.0.into()));
            assert!(graph.bytes() < FLAT);
        }
        nest(&mut graph, MAIN.0, 20, 2, 1);
        assert_eq!(found(&mut graph), [(2, latent)]);
    }
}

#[test]
fn thousands_of_live_threads_share_their_clocks() {
    const LIVE: u32 = 3000;
    let mut graph = new_graph();
    for thread in 1..=3 * LIVE {
        if let Some(oldest) = thread.checked_sub(LIVE).filter(|&oldest| oldest > 0) {
            graph.order().ended(ThreadId(oldest), 7);
            graph.order().joined(MAIN, 7);
        }
        nest(&mut graph, MAIN.0, 5, 0, 1);
        graph.order().spawned(MAIN, ThreadId(thread));
        nest(&mut graph, thread, 10, 1, 100 + u64::from(thread));
    }
    assert!(graph.bytes() < 16 * FLAT, "{}", graph.bytes());
    nest(&mut graph, MAIN.0, 20, 100 + 2 * u64::from(LIVE), 1);
    nest(&mut graph, MAIN.0, 30, 101 + 2 * u64::from(LIVE), 1);
    assert_eq!(found(&mut graph), [(2, Some(Latency::Ordered)), (2, None)]);
}

#[test]
fn barrier_rounds_leave_nothing() {
    let mut graph = new_graph();
    for round in 0..8000 {
        (0..4).for_each(|thread| nest(&mut graph, thread, 10 + round % 2, round % 2, 1 - round % 2));
        (0..4).for_each(|thread| graph.order().arrived(ThreadId(thread), 99));
        (0..4).for_each(|thread| graph.order().departed(ThreadId(thread), 99));
        assert!(graph.bytes() < FLAT);
    }
    assert_eq!(found(&mut graph), [(2, Some(Latency::Ordered))]);
}

#[test]
fn the_cap_evicts_the_least_recently_used_and_counts_them() {
    let mut graph = Graph::new(FLAT);
    nest(&mut graph, 1, 10, 1, 2);
    (1000..100_000).for_each(|lock| graph.lock_created(place(lock), 1));
    assert_eq!(graph.losses().evicted, 0);
    for lock in 1000..100_000 {
        nest(&mut graph, 1, 10, 1, 2);
        nest(&mut graph, 1, 20, 3, lock);
        assert!(graph.bytes() <= FLAT);
    }
    assert!(graph.losses().evicted > 80_000);
    nest(&mut graph, 2, 30, 2, 1);
    assert_eq!(found(&mut graph), [(2, None)]);
}
