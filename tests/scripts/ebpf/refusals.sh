# shellcheck shell=bash
# Each refusal names its cause and cure, and the program has not run.
echo 'event woken() = call tracepoint:sched_wakeup(..)' >kernel.rv
exits 125 rvtrace --backend inline --spec kernel.rv -- touch ran
says 'only the eBPF back end can serve .tracepoint:sched_wakeup.' 'leave out .--backend.'
exits 125 rvtrace --backend ptrace --system
says 'only the eBPF back end can serve .--system.'
exits 125 rvtrace --cgroup no/such/group
says '.no/such/group. is no control group' '/sys/fs/cgroup'
((EUID == 0)) || ignore "only root can become a user who may not use eBPF"
exits 125 unprivileged rvtrace --backend ebpf -- touch ran
says 'eBPF is refused' 'CAP_BPF'
[[ ! -e ran ]]
