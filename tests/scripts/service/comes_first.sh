# shellcheck shell=bash
# The program runs on whatever becomes of the watcher or its reader.
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"

start -- ./service mark ready await go flood load libm.so.6 exec ./service exit 3
kill -KILL "$watcher"
ends 3

start -- ./service mark ready await go flood load libm.so.6 mark flooded await never
freeze "$watcher"
touch go
soon test -e flooded
kill -CONT "$watcher"
kill "$program"
ends 143
soon no_watchers
says 'no verdict' 'while rvtrace was stopped' 'restart it'

echo 'event locked(lock: ptr) = call pthread_mutex_lock(lock)' >locked.rv
mkfifo stalled
exec 7<>stalled
start --spec locked.rv --events --output stalled -- ./service flood load libm.so.6 spawn ./service mark ready await go
kill "$program"
ends 143
exec 7<&-
soon no_watchers

# A watchpoint would leave the program traced.
echo 'event turned() = set turn' >turned.rv
exits 0 rvtrace --keep-pid --spec turned.rv -- ./service invert
says 'a watchpoint takes'

# Forks that a stopped watcher cannot clear away are left unwatched, past a limit.
start -- ./service mark ready await go forks 8500 mark forked await never
freeze "$watcher"
touch go
soon test -e forked
kill -CONT "$watcher"
kill "$program"
ends 143
soon no_watchers
says 'no verdict: lost' ' of 8[12][0-9][0-9] processes'
