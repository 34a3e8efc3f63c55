# shellcheck shell=bash
# A uprobe in the midst of a killed rvtrace's jump would crash the process, so that module gets none.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
serve ./servant
watch --backend inline
leave 137 KILL
exits 0 rvtrace --backend ebpf "${events[@]}" --pid "$servant" --duration 100ms
says 'has patches where its uprobes would go' "rvtrace --pid $servant --duration 1ms"
never_says 'tick\(|matched no function'
rvtrace --pid "$servant" --duration 1ms
watch --backend ebpf
leave 0 TERM
dismiss
