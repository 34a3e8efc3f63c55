# For scripts that scrape rvtrace or collect from it. All that they start is on loopback, and ends with them.
# shellcheck disable=SC2034 # The scripts use these.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"
unset "${!OTEL_@}" http_proxy HTTP_PROXY all_proxy ALL_PROXY
peers=()
trap 'kill -KILL "${peers[@]}" 2>/dev/null || true' EXIT

# peer COMMAND...: starts it in the background.
peer() {
    "$@" 3>&- &
    peers+=($!)
}

# collector NAME ANSWER...: starts collector.py, and sets $collector to its address.
collector() {
    peer /usr/bin/python3 "$TESTS/scripts/monitoring/collector.py" "$@" 2>/dev/null
    soon test -s "$1.port"
    collector=127.0.0.1:$(<"$1.port")
}

# start ARG...: starts rvtrace as $watcher, with its metrics at $endpoint. Descriptor 3 is the program's input.
start() {
    rm -f input err
    mkfifo input
    rvtrace --metrics 0 "$@" <input >/dev/null 2>err &
    watcher=$!
    exec 3>input
    soon grep -qs '/metrics' err
    endpoint=$(grep -Eom1 '127\.0\.0\.1:[0-9]+' err)
}

# finish STATUS: ends the program's input, and so the run.
finish() {
    local status=0
    exec 3>&-
    wait "$watcher" || status=$?
    [[ $status == "$1" ]]
}

# has_counted_locks: a scrape has the four acquisitions of `invert`, beside a few that the C library makes.
has_counted_locks() {
    shows && grep -qx 'rvtrace_lock_acquisitions_total [4-9]' out
}

# shows LINE...: a scrape, which is left in `out`, has each of these lines after `rvtrace_`.
shows() {
    curl -fsS "http://$endpoint/metrics" >out || return
    for line; do
        grep -Fqx "rvtrace_$line" out || return
    done
}
