# shellcheck shell=bash
# A recording of the fifth version opens for ever, with what was shed in it.
base64 -d "$TESTS/scripts/overhead/shed.base64" >run.rec
echo 'import locks  event asked(id: i32) = call ask(id)  property ends { assert eventually asked(2) }' >asked.rv
exits 0 rvtrace check --spec asked.rv --format json run.rec
prints 'shed the probes of all locks and of .asked., which added about 6.4%' '"ends":"unknown"' '"lock_order":"unknown"'
