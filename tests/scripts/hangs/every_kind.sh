# shellcheck shell=bash disable=SC2153 # The runner sets BACKENDS.
# Each scene hangs for good, so a run ends only if its deadlock is found. They run side by side, since they mostly sleep.
read -ra backends <<<"$BACKENDS"
build programs/hangs.c &
musl-gcc -O2 -g -w -static -I"$TESTS/cases" "$TESTS/programs/hangs.c" -o musl_hangs
wait $!

# hangs PROGRAM SCENE PATTERN...
hangs() {
    mkdir "$backend $1 $2" && cd "$_" || exit
    exits 66 rvtrace --backend "$backend" --spec "$TESTS/specs/hangs.rv" --on-deadlock kill --record run -- "../$1" "$2"
    says 'error\[deadlock\]' 'has hung, and was killed' "${@:3}"
    [[ $(grep -c 'error\[deadlock\]' err) == 1 ]]
    exits 66 rvtrace check --spec "$TESTS/specs/hangs.rv" run
    prints "${@:3}"
}

# shellcheck disable=SC2016 # The backticks are the report's.
for backend in "${backends[@]}"; do
    runs=()
    while IFS='|' read -ra scene; do
        hangs "${scene[@]}" </dev/null &
        runs+=($!)
    done <<'END'
hangs|spin|2 threads have hung.* `words\[1\]`|takes `words\[0\]`|called from backward
hangs|pthread_spin relock|waiting for `spins\[0\]`, which it holds
hangs|poll ended|`words\[0\]`, whose owner has ended|a thread that is gone holds
hangs|word fork|`words\[0\]`, whose owner has ended or was left behind by a fork
hangs|gate|2 threads have hung.* `gates\[1\]
hangs|inherit|2 threads have hung
hangs|readers|holds `table` for reading and waits for `mutex`
hangs|reread|waits for `table` for reading, behind thread 2
hangs|barrier|holds `mutex` and waits at `barrier`
hangs|processes|tid [0-9]+\) of process [0-9]+ holds .* and waits for
hangs|stream|holds `stdout` and waits for `mutex`
hangs|processes ended|whose owner has ended
hangs|processes flock|holds `.*first.lock` and waits for `.*second.lock`
musl_hangs|join|holds `mutexes` at .* and waits for thread 2 .*to end
END
    for run in "${runs[@]}"; do wait "$run"; done
done
