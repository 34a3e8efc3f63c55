# shellcheck shell=bash
# A burst that the watcher is late for loses nothing.
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"

# The program waits only so long, which a busy machine can miss.
survives_burst() {
    rm -f bursting
    start -- ./service burst mark ready await go mark bursting burst
    freeze "$watcher"
    touch go
    soon test -e bursting
    sleep 0.02
    kill -CONT "$watcher"
    ends 0
    soon no_watchers
    reported 'no violations'
}
soon survives_burst
never_says 'lost'
