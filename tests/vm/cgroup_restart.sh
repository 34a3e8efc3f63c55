# shellcheck shell=bash
# A group that is made again is still watched, and a program that may have begun unseen gets a caveat.
echo 'event asked(id: i32) = call syscall:getpgid(id)' >calls.rv
echo 'event ticked(id: i32) = call tick(id)' >ticks.rv
start() { (echo 0 >"$CGROUP/service/cgroup.procs" && exec ticker "$1") & }
mkdir "$CGROUP/service"

start 9001
attach --cgroup "$CGROUP/service" --spec calls.rv
until_said '"id":9001'
echo 1 >"$CGROUP/service/cgroup.kill"
soon rmdir "$CGROUP/service"
mkdir "$CGROUP/service"
start 9002
until_said '"id":9002'
detach 0
says 'the group was made again'

attach --cgroup "$CGROUP/service" --spec ticks.rv
until_said '"id":9002'
until_said 'ticker. is not watched in full: it may have begun before its probes were in' start 9003
detach 0
