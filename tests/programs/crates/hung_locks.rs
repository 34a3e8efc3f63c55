//! A reader of one of std's locks and the holder of one of parking_lot's wait for each other.

use std::sync::{Barrier, RwLock};

static TABLE: RwLock<u32> = RwLock::new(0);
static LOG: parking_lot::Mutex<u32> = parking_lot::Mutex::new(0);
static BOTH: Barrier = Barrier::new(2);

fn main() {
    std::thread::spawn(|| {
        let table = TABLE.read().unwrap();
        BOTH.wait();
        *LOG.lock() += *table;
    });
    let log = LOG.lock();
    BOTH.wait();
    *TABLE.write().unwrap() += *log;
}
