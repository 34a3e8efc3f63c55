// Rust's locks are timed where they are inlined.
// build: rustc --edition 2024 --crate-name app -O -g
// rv: import locks
// rv: event slow(l) = lock:held(l) longer 200ms
// rv: event starved(l) = lock:waited(l) longer 200ms
// rv: property prompt { for each l  never starved(l) }
// expect: prompt prompt
// counts: slow=2 starved=2
// mentions: ACCOUNTS TABLE
// frames: app::customer app::reader
include!("rust_locks.inc");
