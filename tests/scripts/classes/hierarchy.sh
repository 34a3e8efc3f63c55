# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
build programs/orders.c
printf 'import locks\nlock order a < b\nlock order b < "c*"\n' >order.rv
exits 0 rvtrace --strict --spec order.rv --format json -- ./orders abc ac
says '"lock_hierarchy":"true"'
exits 66 rvtrace --spec order.rv --record run -- ./orders ca ca
says '^error\[lock_hierarchy\]: `a` is taken while `c` is held' 'orders.c:9 in nest' '1 error' \
    'the order a < b < "c\*" is declared at order.rv:2 and order.rv:3' 'the order of `b` was not tested'
mv err live
exits 66 rvtrace check --spec order.rv run
diff live out

printf 'import locks\nlock order conection.input < connection < connection.output' >typos.rv
build cases/precision/inverted_across_instances.c
exits 66 rvtrace --strict --spec typos.rv -- ./inverted_across_instances
says 'no lock had the class `conection.input`, which typos.rv:2 names' 'did you mean `connection.input`' \
    'no lock had the class `connection`,'

# A report starts no thread before the launch, which would take the signals that are meant for the program.
rvtrace --spec order.rv --save-graph saved -- sh -c 'trap "exit 7" TERM; touch set; for i in $(seq 400); do sleep 0.05; done' 2>err &
soon test -e set
kill $!
exits 7 wait $!
[[ -s saved ]]

build cases/classes/hierarchy_attached.c
mkfifo input
./hierarchy_attached <input >ready &
exec 3>input
soon test -s ready
exits 0 rvtrace --pid $! --duration 500ms --save-graph attached
exec 3>&-
exits 0 rvtrace graph attached --format spec
prints '^lock order account.mutex < registry$'
