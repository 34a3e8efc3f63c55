# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# The other back ends notice uprobes at their sites, say so, and leave them in.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
serve ./servant
rvtrace --backend ebpf "${events[@]}" --pid "$servant" 2>first 7>&- &
watcher=$!
soon grep -qs 'tick(' first
for other in inline ptrace; do
    exits 66 rvtrace --backend $other "${events[@]}" --strict --pid "$servant" --duration 100ms
    says "servant. is not watched: .*its code differs from its file's" 'a tool with uprobes' 'cannot probe `tick`'
    never_says 'matched no function|no violations'
    order open 7
    soon grep -q 'closed(handle = 7)' first
    : >first
done
leave 0
is_intact "$servant"
dismiss
