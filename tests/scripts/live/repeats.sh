# shellcheck shell=bash
# A violation that happens again is shown once and counted, in flat memory.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

exits 66 run -- ./handles offend 1000 misuse offend 1
[[ $(grep -c '^error\[valid\]' err) == 1 ]]
says '.valid. was violated 1001 times in offend \(.*handles\.c:[0-9]+\), and shown once' '^rvtrace: 2 errors'

# peak TIMES: prints the most memory that rvtrace had, in KiB.
peak() {
    run --format json --output report -- sh -c "./handles offend $1; grep VmHWM /proc/\$PPID/status" | tr -dc 0-9 || true
    grep -q "\"repeats\":\[{\"count\":$1,.*\"violations\":1," report
}
few=$(peak 30000)
many=$(peak 300000)
((many < few + 4096))
