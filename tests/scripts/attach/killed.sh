# shellcheck shell=bash
# rvtrace is killed at one after another of the calls by which it changes the process, as it attaches, clears away what the
# last one left, and detaches. STRIDE=1 tries them all.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
command -v strace >/dev/null || ignore "strace is not installed"
size() { echo "$(field VmSize) kB, $(find "/proc/$servant/fd" -type l | wc -l) descriptors, blocked $(field SigBlk)"; }
attach() { "$@" rvtrace --backend inline --spec "$TESTS/specs/servant.rv" --spec locks --pid "$servant" --duration 5ms; }

serve ./servant
order flood 1
exits 0 attach
before=$(size)
for call in ptrace:"${STRIDE:-19}" pwrite64:"${STRIDE:-5}"; do
    for ((count = 1 + RANDOM % ${call#*:}; ; count += ${call#*:})); do
        status=0
        attach strace -f -o /dev/null -e "trace=${call%:*}" -e "inject=${call%:*}:signal=KILL:when=$count" 2>err || status=$?
        order flood 10
        ((status == 137)) || break
        ((count % 2)) || exits 0 attach
    done
    ((status == 0 && count > 10))
done
exits 0 attach
is_intact "$servant"
[[ $(size) == "$before" ]] || { echo "from $before to $(size)"; false; }

# The probes pass through, and the next attachment has another spec and back end.
watch --backend inline --spec locks
leave 137 KILL
is_changed "$servant"
order flood 30000
order exec
watch --backend inline --spec heap
leave 137 KILL
watch --backend ptrace
leave 0
is_intact "$servant"
dismiss
