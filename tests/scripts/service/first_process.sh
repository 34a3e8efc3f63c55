# shellcheck shell=bash
# The end of a pid namespace's first process kills all others at once.
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"
first=(unshare --map-root-user --pid --fork --mount-proc)
"${first[@]}" true 2>/dev/null || ignore 'it needs user and pid namespaces'

exits 3 "${first[@]}" rvtrace --keep-pid -- ./service alone invert exit 3
says 'error\[lock_order\]' '1 error'
exits 3 "${first[@]}" rvtrace --keep-pid -- sh -c './service await never & exec ./service invert exit 3'
says '1 error'
exits 125 "${first[@]}" rvtrace --keep-pid --spec missing.rv -- true
says 'missing.rv'

# Not even its death tells of the watcher, which is the third process.
exits 0 "${first[@]}" rvtrace --keep-pid -- ./service kill 3 alone

# It ignores a plain SIGKILL from within its namespace. Versions of unshare differ in how they pass its death on.
"${first[@]}" --kill-child rvtrace --keep-pid --on-deadlock kill -- ./service hang 2>err || (($? == 137 || $? == 1))
says 'error\[deadlock\]' 'process 1 has hung, and was killed' '1 error'
never_says 'warning'

# The exit waits for a stalled reader only so long, and no other thread runs meanwhile.
echo 'event locked(lock: ptr) = call pthread_mutex_lock(lock)' >locked.rv
mkfifo stalled
exec 7<>stalled
exits 3 "${first[@]}" rvtrace --keep-pid --spec locked.rv --events --output stalled -- ./service flood outstay exit 3

# With the /proc of the namespace outside, its pid would mean a stranger.
exits 125 unshare --map-root-user --pid --fork rvtrace --keep-pid -- true
says 'another pid namespace'
