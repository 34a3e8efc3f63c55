# shellcheck shell=bash
# A program that starts under a seccomp filter is watched, or else runs unharmed with a caveat.
build programs/servant.c
build programs/under_filter.c
# shellcheck disable=SC2034 # Some are read by name.
mremap=25 madvise=28 getpid=-39 rt_sigprocmask=-14 getppid=110 reboot=169 memfd_create=319

# restart_under ORDER CALL: the servant adds a filter, and runs itself again.
restart_under() {
    printf '%s\n' "$*" exec >orders
    exits 0 unprivileged rvtrace -- ./servant <orders
}

# A filter that the program has added was read then, which takes no privilege.
restart_under forbid $reboot
says 'of 2 processes'
never_says 'not watched'
for call in mremap memfd_create; do
    for order in fail forbid; do
        restart_under $order "${!call}"
        says "servant. is not watched: its seccomp filter forbids .$call"
    done
done

# One that rvtrace has too is tried out.
exits 0 unprivileged ./under_filter $reboot rvtrace -- sh -c 'exec ./servant' </dev/null
says 'of 2 processes'
never_says 'not watched'
exits 125 unprivileged ./under_filter $memfd_create rvtrace -- ./servant </dev/null
says 'its seccomp filter forbids .memfd_create'
exits 0 unprivileged ./under_filter $memfd_create rvtrace doctor
prints '^no +inline' 'why: a seccomp filter refuses .memfd_create'
for call in mremap madvise getpid rt_sigprocmask; do
    exits 125 unprivileged ./under_filter "${!call}" rvtrace -- ./servant </dev/null
    says "a seccomp filter forbids .$call., which rvtrace needs"
done
exits 0 unprivileged ./under_filter $getppid rvtrace -- ./servant <<<forward
never_says 'not watched'

# That a program went unwatched is why no lock was seen.
exits 0 unprivileged rvtrace -- ./under_filter $memfd_create ./servant </dev/null
says 'no verdict: .*servant. is not watched'
