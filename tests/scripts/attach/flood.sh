# shellcheck shell=bash
# The process outruns an rvtrace that is stopped. It does not wait, each event is shown or counted, and nothing is misjudged.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
cat >turns.rv <<END
import "$TESTS/specs/servant.rv"
property in_turn { for each h  match (opened(h, _); closed(h))* }
property named { never opened(0, "odd") }
END

# slowly OPTION...: as `watch`, with JSON in the file `report`.
slowly() {
    rvtrace --events --format json --output report "$@" --pid "$servant" 2>err 7>&- &
    watcher=$!
    soon grep -qs '"tick"' report
    order hush
}

# overflow ORDER...: stops rvtrace and fills the rings, then gives the order twice, before and as rvtrace goes on.
overflow() {
    freeze "$watcher"
    order flood "$filling"
    order "$@"
    kill -CONT "$watcher"
    order "$@"
}

lost() { grep -oP '"type":"summary".*"lost":\K\d+' report; }

for backend in "${backends[@]}"; do
    # No breakpoint is passed while its tracer is stopped.
    [[ $backend != ptrace ]] || continue
    filling=15000
    [[ $backend != ebpf ]] || filling=115000
    serve ./servant
    slowly --backend "$backend" --spec turns.rv
    overflow flood 5000
    leave 0
    (($(lost) > 0 && $(lost) + $(grep -cE '"event":"(opened|closed)"' report) == 2 * (filling + 10000)))
    if grep '"type":"violation"' report; then false; fi

    order tick
    rm report
    slowly --backend "$backend" --spec "$TESTS/specs/servant.rv" --spec locks
    order forward
    overflow renew 2000
    # The dependency from before the gaps must be sent again.
    is_found() { order forward && order backward && grep -q '"property":"lock_order"' report; }
    soon is_found
    leave 66
    (($(lost) > 0 && $(grep -c '"severity":"error"' report) == 1))
    grep -q '"type":"violation".*forward' report
    rm report
    dismiss
done
