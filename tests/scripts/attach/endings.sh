# shellcheck shell=bash
# Each way to end an attachment restores the code and prints the summary.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
for backend in "${backends[@]}"; do
    serve ./servant
    for signal in INT TERM HUP; do
        watch --backend "$backend"
        is_changed "$servant"
        leave 0 $signal
        says '^rvtrace: '
        is_intact "$servant"
    done
    exits 0 rvtrace --backend "$backend" "${events[@]}" --pid "$servant" --duration 0.3s --record run.rvr
    exits 0 rvtrace check --spec "$TESTS/specs/servant.rv" --spec locks run.rvr
    watch --backend "$backend" --duration 1h
    dismiss
    wait "$watcher"
    says '^rvtrace: '
done
