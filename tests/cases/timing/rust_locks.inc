// A thread waits behind a long hold of each lock, and another sleeps on a condition for as long.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, RwLock};
use std::thread::{sleep, spawn};
use std::time::Duration;

static ACCOUNTS: Mutex<u32> = Mutex::new(0);
static TABLE: RwLock<u32> = RwLock::new(0);
static IS_OVER: Mutex<bool> = Mutex::new(false);
static HAS_ENDED: Condvar = Condvar::new();
static ASKING: AtomicU32 = AtomicU32::new(0);

#[inline(never)]
fn customer() {
    ASKING.fetch_add(1, SeqCst);
    *ACCOUNTS.lock().unwrap() += 1;
}

#[inline(never)]
fn reader() {
    ASKING.fetch_add(1, SeqCst);
    std::hint::black_box(*TABLE.read().unwrap());
}

#[inline(never)]
fn sleeper() {
    let mut is_over = IS_OVER.lock().unwrap();
    while !*is_over {
        is_over = HAS_ENDED.wait(is_over).unwrap();
    }
}

fn main() {
    let guards = (ACCOUNTS.lock().unwrap(), TABLE.write().unwrap());
    let threads = [spawn(customer), spawn(reader), spawn(sleeper)];
    while ASKING.load(SeqCst) < 2 {
        sleep(Duration::from_millis(1));
    }
    sleep(Duration::from_millis(400));
    drop(guards);
    *IS_OVER.lock().unwrap() = true;
    HAS_ENDED.notify_one();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}
