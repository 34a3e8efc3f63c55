# shellcheck shell=bash
# A service starts though its last watcher still has the port of the metrics, and gets that once it is free.
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"

start --metrics 0 -- ./service mark ready await over
port=$(grep -Po '127.0.0.1:\K[0-9]+' err)
start --metrics "$port" -- ./service invert mark ready await go
says "port $port is in use"
touch over
counts_violation() {
    curl --silent --noproxy '*' "http://127.0.0.1:$port/metrics" | grep 'violations_total{property="lock_order".* 1$' >/dev/null
}
soon counts_violation
ends 0
soon no_watchers
