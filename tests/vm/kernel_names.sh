# shellcheck shell=bash
# What `list` says can have a kprobe, by this kernel's own symbols, types and modules.
[[ -e /dev/loop0 ]] || insmod /modules/loop.ko
exits 0 rvtrace list kernel:lo_release
prints 'kernel:lo_release +\(struct gendisk \*disk'
exits 0 rvtrace list kernel:do_int3
prints 'the kernel allows no probe on it'
exits 0 rvtrace list kernel:__mutex_lock
prints 'made a copy of it'
exits 0 rvtrace list kernel:type_show
prints 'several symbols of that name'
exits 0 rvtrace list 'kernel:do_in*'
prints 'kernel:do_init_module '
never_prints 'kernel:do_int3 '
exits 0 rvtrace list 'tracepoint:ext4_sync_*'
prints 'tracepoint:ext4_sync_fs +\(struct super_block \*'
