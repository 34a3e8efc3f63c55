# shellcheck shell=bash
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"

# refused STATUS PATTERN ARG...: it is said once, and before the process has ended.
refused() {
    exits "$1" rvtrace --keep-pid "${@:3}"
    says "$2"
    [[ $(grep -c '^error' err) == 1 && ! -e ran ]]
}
echo 'property {' >bad.rv
refused 125 'bad.rv' --spec bad.rv -- touch ran
refused 125 'cannot write the report' --output missing/report -- touch ran
refused 125 'no breakpoints' --backend ptrace -- touch ran
refused 125 'rvtrace --cgroup' --backend ebpf -- touch ran
refused 125 'cannot be used with' --confirm -- touch ran
refused 125 'cannot be used with' --strict -- touch ran
refused 126 'Permission denied' -- ./bad.rv
refused 127 'no such program' --record run -- ./missing
soon no_watchers
never_says 'verdict|violations'
[[ ! -e run ]]

build programs/without_ptrace.c
exits 125 ./without_ptrace rvtrace --keep-pid -- touch ran
says 'ptrace is refused'

# This shows only once the process has become the program.
# shellcheck disable=SC2016 # It is assembly.
echo 'void _start(void) { __asm__("int $128" :: "a"(1), "b"(7)); }' >narrow.c
cc -m32 -nostdlib -static narrow.c -o narrow
refused 125 '32-bit' -- ./narrow
