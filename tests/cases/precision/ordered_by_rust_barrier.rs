// Two phases are separated by Rust's barrier.
// build: rustc -O -g
// expect: none
// latent: ordered
use std::sync::{Barrier, Mutex};

static A: Mutex<u32> = Mutex::new(0);
static B: Mutex<u32> = Mutex::new(0);
static PHASE: Barrier = Barrier::new(2);

fn main() {
    let later = std::thread::spawn(|| {
        PHASE.wait();
        let mut b = B.lock().unwrap();
        *b += *A.lock().unwrap();
    });
    {
        let mut a = A.lock().unwrap();
        *a += *B.lock().unwrap();
    }
    PHASE.wait();
    later.join().unwrap();
}
