# shellcheck shell=bash
# A tracepoint has its own arguments, with their types from BTF.
cat >switches.rv <<'END'
event slept(name: str) = call tracepoint:sched:sched_switch(preempt, prev, _) if not preempt let name = prev.comm
event ended(name: str) = call tracepoint:"sched_process_exi?"(task) let name = task.comm
END
exits 0 rvtrace --format json --events --spec switches.rv -- journal
says '"event":"slept".*"name":"journal"'
never_says '"event":"slept".*"name":"[^j]'

attach_to_system --spec switches.rv
journal >out
until_said '"event":"ended".*"name":"journal"'
detach 0

echo 'event odd(n) = call tracepoint:sched_process_free(_, n)' >odd.rv
exits 0 rvtrace --spec odd.rv -- journal
says 'it has only 1 argument'
