# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Explaining reads the kernel's symbols and types, and probes nothing.
[[ -e /sys/kernel/btf/vmlinux ]] || ignore "this kernel has no BTF"
cat >kernel.rv <<'END'
event written(inode: u64) = call kernel:vfs_write(file, ..) let inode = file.f_inode.i_ino
event refused()           = return kernel:vfs_write(..) -> status if status < 0
event slept(name: str)    = call tracepoint:sched:sched_switch(_, prev, _) let name = prev.comm
event misread(n)          = call kernel:vfs_read(file, ..) let n = file.f_indoe
event beyond(n)           = call tracepoint:sched_process_free(_, n)
event misspelt()          = call kernel:vfs_wirte(..)
END
exits 0 unprivileged rvtrace explain --spec kernel.rv -- true
prints 'vfs_write +\[kernel\]\+0x[0-9a-f]+ +entry +eBPF kprobe' 'vfs_write .* exit +eBPF fexit' \
    'sched_switch .* tracepoint +eBPF tracepoint' '`struct file` has no field `f_indoe`' 'its fields are .*`f_inode`' \
    'it has only 1 argument$' '`kernel:vfs_wirte` at kernel.rv:6 matched no kernel function' 'did you mean `vfs_write`'
