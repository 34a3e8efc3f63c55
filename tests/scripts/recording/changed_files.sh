# shellcheck shell=bash
# Code that has changed or gone since it was recorded is shown as offsets, with the reason.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

replays_as_offsets() {
    exits 66 rvtrace check --spec handles.rv --spec locks run.rec
    prints "handles. is shown as offsets, since it has $1" 'handles\+0x[0-9a-f]+: use\(' 'error\[lock_order\]'
    never_prints 'handles\.c|build it with -g'
}

for id in sha1 none; do
    build programs/handles.c -Wl,--build-id=$id
    exits 66 run --spec locks --record run.rec -- ./handles misuse invert
    exits 66 rvtrace check --spec handles.rv run.rec
    prints 'in late_user'
    build programs/handles.c -O0 -Wl,--build-id=$id
    replays_as_offsets changed
done
rm handles
replays_as_offsets gone
mkfifo handles
replays_as_offsets changed
