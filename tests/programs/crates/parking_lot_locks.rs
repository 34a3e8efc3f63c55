//! Six true inversions among parking_lot's locks, and much that must not be taken for one.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, RwLock, RwLockUpgradableReadGuard, RwLockWriteGuard};

include!("../../cases/rust/turns.inc");

type M = Mutex<u32>;
type R = RwLock<u32>;

const MOMENT: Duration = Duration::from_millis(1);

static ACCOUNTS: M = Mutex::new(0);
static LEDGER: M = Mutex::new(0);

nesting! {
    deposit(a: M, b: M) = a.lock(), b.lock();
    audit(a: M, b: M) = a.lock(), b.lock();
    read_then_lock(a: R, b: M) = a.read(), b.lock();
    lock_then_write(a: M, b: R) = a.lock(), b.write();
    try_then_read(a: M, b: R) = a.try_lock().unwrap(), b.read();
    try_write_then_timed(a: R, b: M) = a.try_write().unwrap(), b.try_lock_for(MOMENT).unwrap();
    try_read_then_write(a: R, b: R) = a.try_read().unwrap(), b.write();
    upgrade_then_write(a: R, b: R) = RwLockUpgradableReadGuard::upgrade(a.upgradable_read()), b.write();
    before_wait(a: M, b: M) = a.lock(), b.lock();
    ours_then_std(a: M, b: std::sync::Mutex<u32>) = a.lock(), b.lock();
    std_then_ours(a: std::sync::Mutex<u32>, b: M) = a.lock(), b.lock();

    harmless(a: M, b: M) = a.lock(), b.lock();
    harmless_try(a: M, b: M) = a.lock(), b.try_lock().unwrap();
    harmless_failure(a: M, b: M) = a.try_lock(), b.lock();
    harmless_time_out(a: M, b: M) = a.try_lock_for(MOMENT), b.lock();
    harmless_read_failure(a: R, b: M) = a.try_read(), b.lock();
    harmless_write(a: M, b: R) = a.lock(), b.write();
    harmless_reads(a: R, b: R) = a.read_recursive(), b.read_recursive();
    harmless_downgrade(a: R, b: R) = RwLockWriteGuard::downgrade(a.write()), b.read_recursive();
}

#[inline(never)]
fn wait_under(outer: &M, awaited: &M) {
    let mut awaited = awaited.lock();
    let _outer = outer.try_lock().unwrap();
    Condvar::new().wait_for(&mut awaited, MOMENT);
}

fn new<T: Default>() -> Arc<T> {
    Arc::default()
}

fn inversions() {
    in_turn(|| deposit(&ACCOUNTS, &LEDGER), || audit(&LEDGER, &ACCOUNTS));
    let (a, b) = (new(), new());
    in_turn(|| read_then_lock(&a, &b), || lock_then_write(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| try_then_read(&a, &b), || try_write_then_timed(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| try_read_then_write(&a, &b), || upgrade_then_write(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| wait_under(&a, &b), || before_wait(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| ours_then_std(&a, &b), || std_then_ours(&b, &a));
}

/// Runs a function on another thread while this one has a guard.
fn beside<Guard>(_busy: Guard, work: impl FnOnce() + Send) {
    std::thread::scope(|scope| drop(scope.spawn(work)));
}

fn operations_that_do_not_block() {
    let (a, b) = (new(), new());
    in_turn(|| harmless(&a, &b), || harmless_try(&b, &a));
    for fails in [harmless_failure, harmless_time_out] {
        let (a, b) = (new::<M>(), new());
        in_turn(|| harmless(&b, &a), || beside(a.lock(), || fails(&a, &b)));
    }
    let (a, b) = (new::<R>(), new());
    in_turn(|| harmless_write(&b, &a), || beside(a.write(), || harmless_read_failure(&a, &b)));
    let (a, b) = (new(), new());
    in_turn(|| harmless_downgrade(&a, &b), || harmless_reads(&b, &a));
}

/// Only one thread at a time can be an upgradable reader.
fn upgradable_readers_are_a_gate() {
    let (gate, a, b) = (new::<R>(), new(), new());
    let gated = |first, second| {
        let _gate = gate.upgradable_read();
        harmless(first, second);
    };
    in_turn(|| gated(&a, &b), || gated(&b, &a));
}

/// The thread that took a lock ends, or takes another, and neither is while it holds the first.
fn guards_change_threads() {
    let (a, b) = (new::<M>(), new::<M>());
    drop(std::thread::scope(|scope| scope.spawn(|| a.lock()).join()));
    let (send, receive) = mpsc::channel();
    in_turn(
        || {
            send.send(a.lock()).unwrap();
            std::thread::scope(|scope| drop(scope.spawn(move || drop(receive.recv()))));
            drop(b.lock());
        },
        || harmless(&b, &a),
    );
}

fn contention() -> u32 {
    let (count, table) = (new::<M>(), new::<R>());
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..200 {
                    *count.lock() += *table.read();
                    *table.write() = 1;
                    std::thread::yield_now();
                }
            });
        }
    });
    *table.read()
}

fn main() {
    inversions();
    operations_that_do_not_block();
    upgradable_readers_are_a_gate();
    guards_change_threads();
    println!("{}", contention());
}
