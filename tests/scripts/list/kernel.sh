# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Listing only reads the kernel's symbols and types, so anyone may.
[[ -e /sys/kernel/btf/vmlinux ]] || ignore "this kernel has no BTF"
exits 0 unprivileged rvtrace list kernel:vfs_write
prints '^function +kernel:vfs_write +\(struct file \*file, const char \*buf, size_t count, loff_t \*pos\) -> ssize_t$'
exits 0 rvtrace list tracepoint:sched:sched_switch --format json
prints '"type":"tracepoint"' '"pointcut":"tracepoint:sched_switch"' 'struct task_struct \*'
exits 125 rvtrace list kernel:vfs_wirte
says 'matches no kernel function' 'did you mean `vfs_write` in \[kernel\]'
exits 125 rvtrace list tracepoint:sched_swich
says 'matches no tracepoint' 'did you mean `sched_switch`'
exits 125 rvtrace list 'tracepoint:sched:*'
says 'a group cannot narrow'
