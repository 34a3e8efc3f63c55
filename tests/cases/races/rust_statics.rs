// Plain instructions load and store the atomic. Only the `static mut` races.
// build: rustc -g
// rv: import races
// rv: watch rust_statics::TURNS, rust_statics::BARE
// expect: data_race
// bindings: variable=rust_statics::BARE
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static TURNS: AtomicUsize = AtomicUsize::new(0);
static mut BARE: usize = 0;

fn work() {
    TURNS.store(TURNS.load(Relaxed) + 1, Relaxed);
    unsafe { BARE += 1 };
}

fn main() {
    for thread in [std::thread::spawn(work), std::thread::spawn(work)] {
        thread.join().unwrap();
    }
}
