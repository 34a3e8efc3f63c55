# shellcheck shell=bash
# same COMMAND...: it prints the same under rvtrace.
same() {
    env "$@" >alone
    env rvtrace --output report -- "$@" >traced
    diff alone traced
}
export NOT_TEXT=$'\xff'
exec 7</dev/null
umask 027
same env
same ls /proc/self/fd
same sh -c 'umask; ulimit -a; pwd'
same grep -E '^(Sig(Blk|Ign)|NoNewPrivs|Seccomp|Cpus_allowed|NSpgid|NSsid):' /proc/self/status

trap '' HUP INT PIPE
same grep SigIgn /proc/self/status
