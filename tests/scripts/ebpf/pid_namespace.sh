# shellcheck shell=bash
# rvtrace itself runs in a pid namespace, as it does in a container.
((EUID == 0)) || ignore "only root can make namespaces"
cc -O2 -g -pthread "$TESTS/../examples/bank.c" -o bank
exits 66 unshare --pid --fork --mount-proc rvtrace --backend ebpf -- sh -c './bank; true'
says 'error\[lock_order\]'
exits 0 unshare --pid --fork --mount-proc rvtrace --backend ebpf -- unshare --pid --fork ./bank
says "in a pid namespace below rvtrace's"
