# shellcheck shell=bash
# A stopped process stays stopped, and is watched once it goes on.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
for backend in "${backends[@]}"; do
    serve ./servant
    freeze "$servant"
    for _ in 1 2; do
        exits 0 rvtrace --backend "$backend" "${events[@]}" --pid "$servant" --duration 50ms
        soon is_stopped "$servant"
        never_says 'tick\('
    done
    (soon is_changed "$servant" && kill -CONT "$servant") &
    watch --backend "$backend"
    leave 0
    order tick
    dismiss
done
