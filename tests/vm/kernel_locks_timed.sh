# shellcheck shell=bash
# The kernel's mutexes are timed as a program's are.
[[ -e /proc/planted ]] || insmod /modules/planted.ko
cat >timed.rv <<'END'
import kernel_locks
event held() = lock:held(_) if cflow(kernel:vfs_write)
event waited() = lock:waited(_) if cflow(kernel:vfs_write)
END
attach_to_system --spec timed.rv --profile-locks=0s
sh -c 'echo forwards >/proc/planted'
until_said '"event":"held"'
detach 0
says '"event":"waited"' '"class":"planted_outer[^"]*","holds":\{"count":1,' '"caveats":0'
