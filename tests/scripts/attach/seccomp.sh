# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A filter stands in the way only if it forbids what an attachment cannot do without.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
mremap=25 memfd_create=319 getppid=110 reboot=169 restart_syscall=219
attach() { rvtrace --backend inline --duration 10ms --pid "$servant"; }

serve unprivileged ./servant
servant=$(pgrep -P "$started" -x servant || echo "$started")
order forbid $reboot
exits 125 unprivileged rvtrace --backend inline --pid "$servant"
says 'seccomp filter that cannot be read' sudo
order tick
dismiss

# The ticking thread is asleep in a call that the kernel would go on with in this way, when rvtrace leaves.
for backend in inline ptrace; do
    serve ./servant
    watch --backend $backend
    order forbid $restart_syscall
    leave 0
    sleep 0.1
    order tick
    dismiss
done

if ((EUID != 0)) || ! grep -q '^Seccomp:.0' /proc/self/status; then ignore "only an unfiltered root can read filters"; fi
serve ./servant
order forbid $getppid
watch --backend inline
leave 0
order forbid $mremap
exits 125 attach
says 'forbids `mremap`' '--backend ebpf'
order fail $memfd_create
exits 125 attach
says 'forbids `memfd_create`'
order tick
dismiss

# Or when it comes.
serve ./servant
order forbid $restart_syscall
exits 125 attach
says restart_syscall
sleep 0.1
order tick
dismiss
