// The operations are inlined, and the locks are fields behind `Arc`s.
// rv: import locks
// rv: lock order Account.history < Account.balance < REGISTRY
// expect: lock_hierarchy lock_hierarchy
// bindings: held=hierarchy_in_rust::REGISTRY held=hierarchy_in_rust::Account.balance wanted=hierarchy_in_rust::Account.history
// build: rustc -O -g
use std::hint::black_box;
use std::sync::{Arc, Mutex, RwLock};

static REGISTRY: Mutex<u32> = Mutex::new(0);

#[derive(Default)]
struct Account {
    balance: Mutex<usize>,
    history: RwLock<Vec<u8>>,
}

#[inline(never)]
fn register(account: &Arc<Account>) {
    let _registry = REGISTRY.lock().unwrap();
    *account.balance.lock().unwrap() += 1;
}

#[inline(never)]
fn audit(account: &Account) {
    let mut balance = account.balance.lock().unwrap();
    *balance += account.history.read().unwrap().len();
}

fn main() {
    let account = black_box(Arc::default());
    register(&account);
    audit(&account);
}
