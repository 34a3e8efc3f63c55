# Shared by the scripts that run tests/programs/overworked.c. Shedding takes seconds, so they make their runs at once.
# shellcheck disable=SC2034,SC2153 # The scripts use these, and the runner sets BACKENDS.
read -ra backends <<<"$BACKENDS"
build programs/overworked.c
spec=$TESTS/specs/overworked.rv
runs=()

# inside FOLDER COMMAND...: runs a command in a new folder, in the background.
inside() {
    mkdir "$1"
    (cd "$1" && trap 'touch stop' EXIT; "${@:2}") &
    runs+=($!)
}

await_runs() {
    for run in "${runs[@]}"; do wait "$run"; done
}

# has_shed NAME...: a caveat in the file `err` says so of each event or property.
has_shed() {
    for name; do grep -qs "shed the probes of .*\`$name\`" err || return; done
}

# ends STATUS PID
ends() {
    local status=0
    wait "$2" || status=$?
    [[ $status == "$1" ]]
}

# summary FILE TEST: the summary of a JSON report passes a test of jq's.
summary() {
    tail -n 1 "$1" | jq -e "$2" >/dev/null
}
