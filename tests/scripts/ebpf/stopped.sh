# shellcheck shell=bash
# A launched program that forks can be stopped and continued, and one that is attached waits only once for a stopped rvtrace.
build programs/followed.c
echo 'event ticked(id: i32) = call tick(id)' >app.rv
has_forked() { (($(wc -l <out) >= $1)); }

set -m
rvtrace --backend ebpf --spec app.rv -- ./followed forks >out 2>err &
watcher=$!
set +m
for _ in {1..15}; do
    soon has_forked $(($(wc -l <out) + 2))
    kill -TSTP -- "-$watcher"
    soon is_stopped "$watcher"
    kill -CONT -- "-$watcher"
done
kill -TERM "$watcher"
wait "$watcher" || (($? == 143))

./followed forks >out &
program=$!
trap 'kill -KILL "$program"' EXIT
rvtrace --backend ebpf --spec app.rv --events --pid "$program" 2>err &
watcher=$!
soon grep -q ticked err
# One that rvtrace holds just then would stay stopped with it.
is_at_rest() {
    local child
    read -r child <"/proc/$program/task/$program/children" || true
    [[ -z $child ]] || grep -q '^State:.Z' "/proc/$child/status" || return
    grep -q '^TracerPid:.0$' "/proc/$program/status"
}
until freeze "$program" && freeze "$watcher" && is_at_rest; do
    kill -CONT "$watcher"
    sleep 0.02
done
kill -CONT "$program"
soon has_forked $(($(wc -l <out) + 300))
kill -CONT "$watcher"
kill -TERM "$watcher"
wait "$watcher"
says 'could not be delivered'
