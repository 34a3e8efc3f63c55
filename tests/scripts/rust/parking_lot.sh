# shellcheck shell=bash
# parking_lot's locks get the same checks as pthread's, also in a replay.
# shellcheck source=tests/scripts/rust/programs.bash
source "$TESTS/scripts/rust/programs.bash"
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
example parking_lot_locks

has_found_the_inversions() {
    says '6 errors, 1 note;' 'ACCOUNTS. and .parking_lot_locks::LEDGER. are taken'
    for function in deposit audit read_then_lock lock_then_write try_then_read try_write_then_timed \
        try_read_then_write upgrade_then_write wait_under before_wait ours_then_std std_then_ours; do
        says "[-]-> .* in parking_lot_locks::$function(:|$)"
    done
    never_says 'warning|harmless_'
}

for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --record "$backend.rvt" -- ./parking_lot_locks
    prints '^1$'
    has_found_the_inversions
    exits 66 rvtrace check --spec locks "$backend.rvt"
    mv out err
    has_found_the_inversions
done
