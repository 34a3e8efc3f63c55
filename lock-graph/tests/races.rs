//! The search for races, against a comparison of all pairs, and at scale.

use std::collections::BTreeSet;

use rvtrace_lock_graph::{Access, Hold, Place, Races, Side, ThreadId};

fn hold(address: u64, shared: bool) -> Hold {
    Hold { place: Place { address, kind: 0 }, stamp: 0, shared, site: 0 }
}

fn access(thread: u32, side: Side, held: &[Hold]) -> Access<'_> {
    Access { rule: 0, slice: &[], side, site: 0, thread: ThreadId(thread), held }
}

fn write(races: &mut Races<u32>, thread: u32, held: &[Hold]) {
    races.add(access(thread, Side::Both, held), || thread);
}

struct Plain {
    thread: u32,
    slice: u8,
    side: Side,
    site: u64,
    held: Vec<Hold>,
    /// The indices of the accesses that happen before it.
    past: BTreeSet<usize>,
}

fn is_race(all: &[Plain], first: usize, second: usize) -> bool {
    let (a, b) = (&all[first], &all[second]);
    let excludes = |x: &Hold| b.held.iter().any(|y| x.place == y.place && !(x.shared && y.shared));
    (a.slice == b.slice && (a.side != b.side || a.side == Side::Both) && a.thread != b.thread)
        && !b.past.contains(&first)
        && !a.held.iter().any(excludes)
}

/// Returns how many pairs of sites race, and how many do not.
fn compare(seed: u64) -> (usize, usize) {
    let (mut random, mut races, mut all) = (fastrand::Rng::with_seed(seed), Races::default(), Vec::<Plain>::new());
    let (mut living, mut ended, mut threads) = (vec![(0, BTreeSet::new())], Vec::<(u64, BTreeSet<usize>)>::new(), 0);
    let (locks, sites, calm, most_living) = (random.u64(1..5), random.u64(1..6), random.u32(6..80), random.usize(2..7));
    let (carelessness, has_own_locks) = (random.u32(2..60), random.bool());
    for step in 0..random.u64(20..300) {
        let (own, can_spawn) = (random.usize(..living.len()), living.len() < most_living);
        let (thread, past) = living[own].clone();
        match random.u32(..calm) {
            0 | 1 if can_spawn => {
                threads += 1;
                races.order().spawned(ThreadId(thread), ThreadId(threads));
                living.push((threads, past));
            }
            2 if own > 0 => {
                let handle = random.u64(..3);
                races.order().ended(ThreadId(thread), handle);
                ended.retain(|&(other, _)| other != handle);
                ended.push((handle, living.remove(own).1));
            }
            3 if !ended.is_empty() => {
                let (handle, past) = ended.remove(random.usize(..ended.len()));
                races.order().joined(ThreadId(thread), handle);
                living[own].1.extend(past);
            }
            4 => {
                let mut party: Vec<_> = living.iter_mut().filter(|_| random.u8(..4) > 0).collect();
                let past: BTreeSet<_> = party.iter().flat_map(|(_, past)| past).copied().collect();
                party.iter().for_each(|(thread, _)| races.order().arrived(ThreadId(*thread), 9));
                party.iter().for_each(|(thread, _)| races.order().departed(ThreadId(*thread), 9));
                party.iter_mut().for_each(|(_, own)| own.clone_from(&past));
            }
            5 => races.sweep(),
            _ => {
                let mut held: Vec<_> = (0..locks).map(|lock| hold(lock, random.u32(..carelessness) == 0)).collect();
                held.retain(|_| random.u32(..carelessness) > 1);
                held.extend(has_own_locks.then(|| hold(100 + random.u64(..=step), false)));
                let (side, site) = ([Side::First, Side::Second, Side::Both][random.usize(..3)], random.u64(..sites));
                let slice = if side == Side::Both { 2 } else { random.u8(..2) };
                races.add(Access { slice: &[slice], site, ..access(thread, side, &held) }, || all.len());
                living[own].1.insert(all.len());
                all.push(Plain { thread, slice, side, site, held, past });
            }
        }
    }
    let sites_of = |[a, b]: [usize; 2]| (all[a].site.min(all[b].site), all[a].site.max(all[b].site));
    let pairs = (0..all.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let expected: BTreeSet<_> = pairs.filter(|&[a, b]| is_race(&all, a, b)).map(sites_of).collect();
    let found = races.take_races();
    assert!(found.iter().all(|race| is_race(&all, race.details[0], race.details[1])), "seed {seed}");
    let mut found: Vec<_> = found.iter().map(|race| sites_of(race.details)).collect();
    found.sort_unstable();
    assert_eq!((found, races.has_given_up()), (Vec::from_iter(expected.iter().copied()), false), "seed {seed}");
    (expected.len(), (sites * (sites + 1) / 2) as usize - expected.len())
}

#[test]
fn it_agrees_with_a_comparison_of_all_pairs() {
    let (racing, calm) = (0..600).map(compare).fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    assert!(racing > 500 && calm > 500, "{racing} pairs race and {calm} do not");
}

/// Each step is given a new number. Afterwards a thread with no lock must still find a race.
fn stays_small(mut step: impl FnMut(&mut Races<u32>, u32)) {
    let mut races = Races::default();
    races.order().spawned(ThreadId(0), ThreadId(1));
    for number in 10..5000 {
        step(&mut races, number);
        assert!(races.remembered() < 1200, "at step {number}");
    }
    assert!(races.take_races().is_empty() && !races.has_given_up());
    write(&mut races, 1, &[]);
    assert_eq!(races.take_races().len(), 1);
}

fn global_and_own(number: u32) -> [Hold; 2] {
    [hold(1, false), hold(number.into(), false)]
}

#[test]
fn short_lived_locks_take_no_memory() {
    stays_small(|races, number| write(races, 2 + number % 4, &global_and_own(number)));
}

#[test]
fn joined_threads_take_no_memory() {
    stays_small(|races, number| {
        races.order().spawned(ThreadId(0), ThreadId(number));
        write(races, number, &[]);
        races.order().ended(ThreadId(number), 7);
        races.order().joined(ThreadId(0), 7);
    });
}

#[test]
fn detached_threads_take_no_memory() {
    stays_small(|races, number| {
        races.order().spawned(ThreadId(0), ThreadId(number));
        write(races, number, &global_and_own(number));
        races.order().ended(ThreadId(number), u64::from(number % 8));
    });
}

#[test]
fn rounds_of_a_barrier_take_no_memory() {
    stays_small(|races, number| {
        write(races, 2 + number % 3, &[hold(number.into(), false)]);
        (2..5).for_each(|thread| races.order().arrived(ThreadId(thread), 9));
        (2..5).for_each(|thread| races.order().departed(ThreadId(thread), 9));
    });
}

#[test]
fn slices_that_every_thread_has_left_behind_are_dropped() {
    let mut races = Races::default();
    (0..10_000_u32)
        .for_each(|value| races.add(Access { slice: &value.to_ne_bytes(), ..access(0, Side::First, &[]) }, || ()));
    assert!(races.remembered() < 1200);
}

#[test]
fn it_admits_when_an_access_holds_too_many_locks_to_be_sure() {
    let mut races = Races::default();
    let stripes: Vec<_> = (0..100).map(|stripe| hold(stripe, false)).collect();
    stripes.chunks(1).for_each(|stripe| write(&mut races, 1, stripe));
    write(&mut races, 2, &stripes[..99]);
    assert!(races.take_races().is_empty() && races.has_given_up());
}

#[test]
fn a_thread_from_an_unknown_past_may_have_got_a_lock_unseen() {
    let mut races = Races::default();
    races.forget_past();
    write(&mut races, 1, &[hold(1, false)]);
    write(&mut races, 2, &[]);
    races.forget_accesses(ThreadId(2));
    write(&mut races, 1, &[hold(1, false)]);
    assert!(races.take_races().is_empty());
    write(&mut races, 3, &[]);
    assert!(races.take_races().is_empty());
    write(&mut races, 1, &[hold(1, false)]);
    assert_eq!(races.take_races().pop().map(|race| race.details), Some([3, 1]));
}
