# shellcheck shell=bash
# A finding names the commands that showed it, in a recording too.
# shellcheck source=tests/scripts/trees/suite.bash
source "$TESTS/scripts/trees/suite.bash"
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
build_suite -g

for backend in "${backends[@]}"; do
    # shellcheck disable=SC2016 # The inner shell expands it.
    exits 66 rvtrace --backend "$backend" --spec bank.rv --format json --record run.rec -- \
        sh -c './first fork unlock overdraw "a b"; exec ./second unlock overdraw "$0"' $'\e[2J'
    both="./first fork unlock overdraw 'a b'; ./second unlock overdraw \$'\\x1b[2J'"
    found "unlock_unowned: $both" "solvent: $both"
    rvtrace check --spec bank.rv --format json run.rec >err || true
    found "unlock_unowned: $both" "solvent: $both"
done

exits 66 rvtrace -- ./first fork unlock
never_says 'command'
exits 66 rvtrace -- sh -c "./first unlock; ./first unlock; ./second unlock $(printf '%05000d' 0)"
says 'note: the command was: \./first unlock$' '^rvtrace: 2 commands showed \[unlock_unowned\] .ledger. is unlocked' \
    '^    \./first unlock$' '^    \./second unlock 0{900,1000}…$'
