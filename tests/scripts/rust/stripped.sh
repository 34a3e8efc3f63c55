# shellcheck shell=bash
# Without symbols Rust's locks cannot be found, which is said, and leaves the run without a verdict.
# shellcheck source=tests/scripts/rust/programs.bash
source "$TESTS/scripts/rust/programs.bash"
example parking_lot_locks
strip parking_lot_locks -o stripped

exits 0 rvtrace --format json -- ./stripped
says 'cannot probe .std::sync. in .*Rust code and no symbol table' '"violations":0' '"lock_order":"unknown"'
