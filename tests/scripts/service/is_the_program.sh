# shellcheck shell=bash disable=SC2016
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"

# The pid and the status are the program's, and the report is whole by the time that it has ended.
exits 3 sh -c 'echo $$; exec rvtrace --keep-pid -- sh -c "echo \$\$; exec ./service alone invert exit 3"'
[[ $(uniq out | wc -l) == 1 ]]
says 'error\[lock_order\]' '1 error'

# A subreaper stays one, and does not get the watcher.
exits 0 ./service adopt exec rvtrace --keep-pid -- ./service alone adopts
prints '^1$'

probe='grep -E "^(Sig(Blk|Ign|Pnd)|ShdPnd|NSpgid|NSsid|PPid|TracerPid|Max)" /proc/self/status /proc/self/limits'
trap '' HUP CHLD
for command in 'env' 'ls /proc/self/fd' "$probe"; do
    eval "env $command" >alone 7</dev/null <&-
    eval "env rvtrace --keep-pid -- $command" >watched 7</dev/null <&- 2>err
    diff alone watched
done
trap - HUP CHLD

# The watcher keeps no pipe of the program's open.
rm -f go
rvtrace --keep-pid -- sh -c 'exec ./service await go >&- 7>&-' 7>&1 2>err | { cat; touch go; }

# No signal but SIGKILL ends it early, and it ends with a program that is killed.
start -- ./service mark ready await go invert mark ready await never
for signal in TERM INT HUP QUIT USR1 TSTP; do kill -"$signal" "$watcher"; done
rm ready && touch go
soon test -e ready
kill "$program"
ends 143
soon no_watchers
says 'error\[lock_order\]' '1 error'
