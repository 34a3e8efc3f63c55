# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A filter stands in the way only if it could kill the process for what rvtrace has it do.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
mremap=25 memfd_create=319 reboot=169 restart_syscall=219
attach() { rvtrace --backend inline --duration 10ms --pid "$servant"; }

serve unprivileged ./servant
servant=$(pgrep -P "$started" -x servant || echo "$started")
order forbid $reboot
exits 125 unprivileged rvtrace --backend inline --pid "$servant"
says 'seccomp filter that cannot be read' sudo
order tick
dismiss

if ((EUID != 0)) || ! grep -q '^Seccomp:.0' /proc/self/status; then ignore "only an unfiltered root can read filters"; fi
serve ./servant
order forbid $reboot
watch --backend inline
leave 0
order fail $memfd_create
exits 125 attach
says 'not permitted' seccomp
order forbid $mremap
exits 125 attach
says 'could kill it for `mremap`' '--backend ebpf'
order tick
dismiss

# The ticking thread is asleep in a call that the kernel would go on with in this way.
serve ./servant
order forbid $restart_syscall
exits 125 attach
says restart_syscall
sleep 0.1
order tick
dismiss
