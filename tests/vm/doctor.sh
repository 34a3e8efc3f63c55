# shellcheck shell=bash
# On this kernel root lacks only uprobe_multi, and the doctor notices each setting that takes more away.
exits 0 rvtrace doctor
[[ $(grep -c '^no ' out) == 1 ]]
prints '^no +uprobe_multi ' '^yes +kprobes ' '^yes +cgroup '

echo 2 >/proc/sys/kernel/kptr_restrict
exits 0 rvtrace doctor
echo 0 >/proc/sys/kernel/kptr_restrict
prints '^no +kernel_names ' 'kernel.kptr_restrict=1'

mkdir -p /etc
echo 'guest:x:1000:1000::/:/bin/sh' >/etc/passwd
echo 2 >/proc/sys/kernel/yama/ptrace_scope
exits 0 su guest -c 'rvtrace doctor'
echo 0 >/proc/sys/kernel/yama/ptrace_scope
prints '^no +inline ' 'Yama keeps ptrace for root' 'takes CAP_BPF and CAP_PERFMON' 'takes .*CAP_SYS_ADMIN' 'perf_event_paranoid is 3'
