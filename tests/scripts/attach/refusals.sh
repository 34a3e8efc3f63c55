# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Each refusal names its cause and its cure, and leaves the process unharmed.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
refuses() {
    exits 125 rvtrace --backend inline --duration 10ms --pid "$1"
    says "cannot attach to process $1" "${@:2}"
}

exits 125 rvtrace --duration 1s -- true
says 'timeout 30'
exits 125 rvtrace --pid 99999999 --duration 30
says 'ns, us, ms, s, min and h'
refuses 99999999 'no such process' pgrep
exits 125 bash -c 'exec rvtrace --pid $$'
says 'rvtrace itself'

serve ./servant
threads=("/proc/$servant/task/"*)
for thread in "${threads[@]##*/}"; do
    ((thread == servant)) || refuses "$thread" "a thread of process $servant" "--pid $servant"
done
if ((EUID == 0)); then
    exits 125 unprivileged rvtrace --pid "$servant"
    says 'belongs to user 0' sudo
fi
watch --backend inline
refuses "$servant" 'another rvtrace'
leave 0
watch --backend ptrace
refuses "$servant" "traced by process $watcher \(rvtrace\)" "kill $watcher"
leave 0
order gs 4096
refuses "$servant" 'GS segment register' '--backend ebpf'
order fork
kill -KILL "$answer"
soon grep -q '^State:.Z' "/proc/$answer/status"
refuses "$answer" 'it has ended'
dismiss

serve rvtrace --output /dev/null -- ./servant
refuses "$(pgrep -P "$servant" -x servant)" 'started under rvtrace'
dismiss

echo '_start: mov $29, %eax; int $0x80' | as --32 -o narrow.o
ld -m elf_i386 narrow.o -o narrow 2>/dev/null
./narrow &
soon grep -q narrow "/proc/$!/maps"
refuses $! '32-bit'
kill $!
