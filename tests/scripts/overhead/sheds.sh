# shellcheck shell=bash
# Hot probes go, amid open calls, deadlines and held locks, and nothing false is found. A cold one still finds its
# violation in the process, in a later fork and in a later program, and none of those has a trap left.
# shellcheck source=tests/scripts/overhead/shedding.bash
source "$TESTS/scripts/overhead/shedding.bash"
options=(--max-overhead 0.1% --spec "$spec" --format json)

# The first probe of `ask` is among its first bytes.
has_no_trap() {
    local start offset
    start=$(awk -F- '/overworked/ { print $1; exit }' "/proc/$1/maps")
    offset=$(nm ../overworked | awk '$3 == "ask" { print $1 }')
    [[ $(dd if="/proc/$1/mem" bs=1 skip=$((0x$start + 0x$offset)) count=5 2>/dev/null | od -An -tx1) != *cc* ]]
}

# A launched thread that sent anything would soon wait for room, or at a breakpoint.
runs_without() {
    local before deadline=$((SECONDS + 2))
    freeze "$1"
    before=$(wc -c <progress)
    until (($(wc -c <progress) > before + 1 || SECONDS > deadline)); do sleep 0.01; done
    local after && after=$(wc -c <progress)
    kill -CONT "$1"
    ((after > before + 1))
}

check_end() {
    [[ $(jq -s -c 'map(select(.type == "violation" and .severity != "note").property) | unique' err) == '["careful"]' ]]
    summary err 'any(.repeats[]; .property == "careful" and .count == 3) and .verdicts.careful == "false"'
    summary err '.verdicts | del(.careful, .heard, .lock_order_latent) | all(. == "unknown")'
    summary err '[.shed[].events[]] - ["knocked"] | sort == ["answered", "asked", "bare", "greeted", "sifted", "touched"]'
    summary err '[.shed[].properties[]] | contains(["paired", "prompt", "polite", "apart", "locked", "positive", "deadlock"])'
    summary err 'any(.shed[]; .locks) and all(.shed[]; .overhead > 0)'
    says "added about [0-9.]+% to the program's time, to keep within .--max-overhead 0.1%.; .* judged no further"
    prints '^fork is clean' '^program is clean' '^server is clean'
}

launched() {
    rvtrace --backend "$1" "${options[@]}" -- ../overworked >out 2>err &
    local watcher=$!
    soon has_shed asked sifted lock_order
    soon has_no_trap "$(cat pid)"
    [[ $1 == ebpf ]] || soon runs_without "$watcher"
    touch stop
    ends 66 "$watcher"
    check_end
}

# The work begins once the probes are in, since the locks from before that would not be seen.
attached() {
    echo 'event knocked() = call knock(..)  property heard { never knocked()  severity note }' >door.rv
    touch closed
    ../overworked >out &
    local server=$!
    soon test -e progress
    rvtrace --backend "$1" "${options[@]}" --spec door.rv --pid "$server" 2>err &
    local watcher=$!
    soon grep -qs '"property":"heard"' err
    rm closed
    soon has_shed asked sifted lock_order
    soon has_no_trap "$server"
    touch stop
    ends 0 "$server"
    ends 66 "$watcher"
    check_end
}

for backend in "${backends[@]}"; do
    inside "launched_$backend" launched "$backend"
    inside "attached_$backend" attached "$backend"
done
await_runs
