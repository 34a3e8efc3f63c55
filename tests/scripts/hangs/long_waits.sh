# shellcheck shell=bash disable=SC2153 # The runner sets BACKENDS.
# A wait that is only long, or may time out, is no deadlock. One on a futex that no block describes is named.
read -ra backends <<<"$BACKENDS"
build programs/hangs.c
waits() {
    mkdir "$backend" && cd "$_" || exit
    exits 66 rvtrace --backend "$backend" --spec "$TESTS/specs/hangs.rv" --format json --record run -- ../hangs slow
    says '"deadlock":"true"' '"unwatched_waits":\["undeclared_lock"\]'
    exits 66 rvtrace check --spec "$TESTS/specs/hangs.rv" run
    prints '^rvtrace: threads waited on futexes of no watched lock in .undeclared_lock.$'
}
runs=()
for backend in "${backends[@]}"; do
    waits &
    runs+=($!)
done
for run in "${runs[@]}"; do wait "$run"; done
