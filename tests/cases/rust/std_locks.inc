// Six true inversions among std's locks, a leaked guard, and much that must not be taken for either.
use std::hint::black_box;
use std::sync::{Arc, Condvar, Mutex, RwLock, RwLockWriteGuard, mpsc};
use std::time::Duration;

include!("turns.inc");

type M = Mutex<u32>;
type R = RwLock<u32>;

static ACCOUNTS: M = Mutex::new(0);
static LEDGER: M = Mutex::new(0);

nesting! {
    deposit(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap();
    audit(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap();
    read_then_lock(a: R, b: M) = a.read().unwrap(), b.lock().unwrap();
    lock_then_write(a: M, b: R) = a.lock().unwrap(), b.write().unwrap();
    try_then_read(a: M, b: R) = a.try_lock().unwrap(), b.read().unwrap();
    try_write_then_lock(a: R, b: M) = a.try_write().unwrap(), b.lock().unwrap();
    try_read_then_write(a: R, b: R) = a.try_read().unwrap(), b.write().unwrap();
    write_then_write(a: R, b: R) = a.write().unwrap(), b.write().unwrap();
    before_wait(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap();
    on_stack(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap();
    on_stack_reversed(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap();

    harmless(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap();
    harmless_try(a: M, b: M) = a.lock().unwrap(), b.try_lock().unwrap();
    harmless_failure(a: M, b: M) = a.try_lock().unwrap_err(), b.lock().unwrap();
    harmless_reads(a: R, b: R) = a.read().unwrap(), b.read().unwrap();
    harmless_downgrade(a: R, b: R) = RwLockWriteGuard::downgrade(a.write().unwrap()), b.read().unwrap();
    harmless_poisoned(a: M, b: M) = a.lock().unwrap(), b.lock().unwrap_err();
}

#[inline(never)]
fn wait_under(outer: &M, awaited: &M) {
    let awaited = awaited.lock().unwrap();
    let _outer = outer.try_lock().unwrap();
    drop(Condvar::new().wait_timeout(awaited, Duration::ZERO));
}

fn new<T: Default>() -> Arc<T> {
    Arc::default()
}

fn inversions() {
    in_turn(|| deposit(&ACCOUNTS, &LEDGER), || audit(&LEDGER, &ACCOUNTS));
    let (a, b) = (new(), new());
    in_turn(|| read_then_lock(&a, &b), || lock_then_write(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| try_then_read(&a, &b), || try_write_then_lock(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| try_read_then_write(&a, &b), || write_then_write(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| wait_under(&a, &b), || before_wait(&b, &a));
    let [a, b] = Default::default();
    in_turn(|| on_stack(&a, &b), || on_stack_reversed(&b, &a));
}

fn operations_that_do_not_block() {
    let (a, b) = (new(), new());
    in_turn(|| harmless(&a, &b), || harmless_try(&b, &a));
    let (a, b) = (new::<M>(), new());
    in_turn(
        || harmless(&b, &a),
        || {
            let _busy = a.lock().unwrap();
            std::thread::scope(|scope| drop(scope.spawn(|| harmless_failure(&a, &b))));
        },
    );
    let (a, b) = (new(), new());
    in_turn(|| harmless_reads(&a, &b), || harmless_reads(&b, &a));
    let (a, b) = (new(), new());
    in_turn(|| harmless_downgrade(&a, &b), || harmless_reads(&b, &a));
}

// Unwinding releases the first lock, so the second is not taken under it.
fn poisoning() {
    let (a, b) = (new::<M>(), new::<M>());
    let panics = || {
        let _guard = a.lock().unwrap();
        std::panic::panic_any(());
    };
    std::panic::set_hook(Box::new(|_| {}));
    in_turn(|| drop((std::panic::catch_unwind(panics), b.lock())), || harmless_poisoned(&b, &a));
    drop(std::panic::take_hook());
}

// One thread makes each pair of locks where the last was, and two others take them in opposite orders.
fn heap_is_used_again<T: AsRef<[M]> + Send + 'static>(make: fn() -> T) {
    let (back, returned) = mpsc::channel();
    let workers = [0, 1].map(|outer| {
        let ((send, receive), back) = (mpsc::channel::<T>(), back.clone());
        let work = move |locks: T| {
            harmless(&locks.as_ref()[outer], &locks.as_ref()[1 - outer]);
            back.send(locks).unwrap();
        };
        (send, std::thread::spawn(move || receive.into_iter().for_each(work)))
    });
    let mut addresses = Vec::with_capacity(8);
    for (send, _) in workers.iter().cycle().take(8) {
        let locks = make();
        addresses.push(locks.as_ref().as_ptr());
        send.send(locks).unwrap();
        drop(returned.recv().unwrap());
    }
    assert!(addresses.windows(2).any(|pair| pair[0] == pair[1]));
    for (send, worker) in workers {
        drop(send);
        worker.join().unwrap();
    }
}

#[inline(never)]
fn frame_with_locks(outer: usize) -> usize {
    let locks: [M; 2] = Default::default();
    std::thread::scope(|scope| drop(scope.spawn(|| harmless(&locks[outer], &locks[1 - outer]))));
    black_box(&locks).as_ptr() as usize
}

// The end of a scope orders its threads before those of the next.
fn scopes() {
    assert_eq!(frame_with_locks(black_box(0)), frame_with_locks(black_box(1)));
    let (a, b) = (new(), new());
    in_turn(|| harmless(&a, &b), || {});
    in_turn(|| {}, || harmless(&b, &a));
}

fn leaked_guard() {
    static LEAKED: M = Mutex::new(0);
    std::thread::spawn(|| std::mem::forget(LEAKED.lock())).join().unwrap();
}

fn main() {
    inversions();
    operations_that_do_not_block();
    if cfg!(panic = "unwind") {
        poisoning();
    }
    heap_is_used_again(|| Arc::<[M]>::from([M::new(0), M::new(0)]));
    heap_is_used_again(|| Vec::from_iter((0..300).map(M::new)));
    scopes();
    leaked_guard();
    println!("done");
}
