# shellcheck shell=bash
# --cgroup sees its members, those that start there later and those that move in, and no other process.
cat >ticks.rv <<'END'
event ticked(id: i32) = call tick(id)
event asked(id: i32)  = call syscall:getpgid(id)
END
mkdir "$CGROUP/watched" "$CGROUP/watched/below"
start_in() { (echo 0 >"$CGROUP/$1/cgroup.procs" && exec ticker "$2") & }
sees() { until_said "\"event\":\"ticked\".*\"id\":$1\\b" && until_said "\"event\":\"asked\".*\"id\":$1\\b"; }

start_in watched 9001
start_in . 9002
start_in . 9003
mover=$!
attach --cgroup "$CGROUP/watched" --spec ticks.rv
sees 9001
start_in . 9004
start_in watched/below 9005
sees 9005
never_says '"id":9003'
echo $mover >"$CGROUP/watched/cgroup.procs"
sees 9003
detach 0
never_says '"id":900[24]'
