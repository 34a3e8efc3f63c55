# shellcheck shell=bash
# The code is restored in a fork, and in the program that the process has gone on to.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
for backend in "${backends[@]}"; do
    serve ./servant
    watch --backend "$backend"
    order fork
    child=$answer
    soon grep -q "closed.*$child" err
    is_changed "$child"
    leave 0
    is_intact "$servant"
    is_intact "$child"
    kill "$child"

    watch --backend "$backend"
    order exec
    order flood 1
    soon grep -q 'opened.*even' err
    leave 0
    is_intact "$servant"
    watch --backend "$backend"
    leave 0
    dismiss
done
