# shellcheck shell=bash
# The watcher of --keep-pid is no ancestor, so each process of a user's service must give it leave.
scope=/proc/sys/kernel/yama/ptrace_scope
trap 'echo 0 >$scope' EXIT
echo 1 >$scope
chmod a+rwx .

exits 0 service become 1000 exec rvtrace --keep-pid -- service fork load libm.so.6 thread_exec service \
    load libm.so.6 spawn /bin/service invert
says 'error\[lock_order\]' '1 error' 'of 4 processes'
never_says 'not watched'

echo 2 >$scope
exits 125 service become 1000 exec rvtrace --keep-pid -- service mark ran
says 'ptrace_scope=1'
[[ ! -e ran ]]
