# shellcheck shell=bash
# A fault of a library is one finding, whichever programs it is linked into. Namesakes stay apart.
# shellcheck source=tests/scripts/trees/suite.bash
source "$TESTS/scripts/trees/suite.bash"

all='invert unlock abandon race overdraw'
both="./first $all; ./second $all"
for flags in '' -g; do
    build_suite $flags
    exits 66 rvtrace --spec bank.rv --format json -- sh -c "$both; ./first calm; ./first own; ./second own"
    found {lock_order,unlock_unowned,exit_locked,alone,solvent}": $both" 'lock_order: ./first own' 'lock_order: ./second own'
done

echo 'import locks  lock order branch.lock < account.lock' >order.rv
both='./first classes; ./second classes'
exits 0 rvtrace --format json -- sh -c "$both"
found "lock_order_latent: $both"
exits 66 rvtrace --spec order.rv --format json -- sh -c "$both"
found "lock_hierarchy: $both"

exits 66 rvtrace --on-deadlock kill --format json -- sh -c './first hang & ./second hang & wait'
found 'deadlock: ./first hang; ./second hang'
says 'process [0-9]+ too has \[deadlock\]'

# A stripped program is known by its build id, and a path may get another program.
strip first -o stripped
exits 66 rvtrace --format json -- sh -c './stripped invert; cp stripped copy; ./copy invert
    cp first app; ./app own 1; rm app; cp second app; ./app own 2'
found 'lock_order: ./copy invert; ./stripped invert' 'lock_order: ./app own 1' 'lock_order: ./app own 2'
