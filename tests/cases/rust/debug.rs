// std's locks as `cargo test` builds them, where each operation is behind calls.
// build: rustc --edition 2024 --crate-name app -g
// expect: lock_order lock_order lock_order lock_order lock_order lock_order
// warnings: exit_locked
// latent: ordered
// frames: app::deposit app::audit app::read_then_lock app::lock_then_write app::try_then_read app::try_write_then_lock
// frames: app::try_read_then_write app::write_then_write app::wait_under app::before_wait app::on_stack_reversed
// mentions: ACCOUNTS LEDGER
include!("std_locks.inc");
