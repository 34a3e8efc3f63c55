# shellcheck shell=bash disable=SC2153 # The runner sets BACKENDS.
# No frame shows a wait for one of Rust's locks, since their probes are at instructions.
# shellcheck source=tests/scripts/rust/programs.bash
source "$TESTS/scripts/rust/programs.bash"
read -ra backends <<<"$BACKENDS"
example hung_locks
for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --on-deadlock kill -- ./hung_locks
    says 'error\[deadlock\]: 2 threads' 'tid [0-9]+\) holds .hung_locks::TABLE. for reading and waits for .hung_locks::LOG'
done
