# shellcheck shell=bash
# Following a process through its forks and threads changes nothing for it, and misses nothing.
build programs/followed.c
echo 'event ticked(id: i32) = call tick(id)' >app.rv
ticks() { exits 0 rvtrace --backend ebpf --spec app.rv --events --format json -- ./followed "$1" && grep -c '"event":"ticked"' err; }

[[ $(ticks interruptions) == 30 ]]
prints '^0 interruptions$'

[[ $(ticks relay) == 6 ]]
says '"caveats":0'

# The children that there are no descriptors for run unwatched, and at their own pace.
ulimit -n 100
(($(ticks crowd) < 60))
says 'ulimit.*is not watched.*too few descriptors'
