// The end of a scope joins no thread, yet all that follows comes after its threads.
// build: rustc -g
// rv: import races
// rv: watch rust_scope::TOTAL
// expect: none
static mut TOTAL: usize = 0;

fn main() {
    for _ in 0..3 {
        std::thread::scope(|scope| _ = scope.spawn(|| unsafe { TOTAL += 1 }));
        unsafe { TOTAL += 1 };
    }
}
