# shellcheck shell=bash
# A signal handler forks while a probe waits for room. The child must leave its parent's ring alone.
build scripts/stress/splits.c
echo 'event worked(text: str) = call work(text)' >work.rv
rvtrace --backend inline --spec work.rv -- ./splits >out 2>err &
watcher=$!
soon test -s out
program=$(<out)
freeze $watcher
soon grep -q '^State:.S' "/proc/$program/status"
kill -USR1 "$program"
soon pgrep -P "$program" >/dev/null
kill -CONT $watcher
wait $watcher
says 'of 2 processes'
never_says lost
