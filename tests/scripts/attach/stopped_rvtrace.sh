# shellcheck shell=bash
# While rvtrace is stopped the process waits once, and not for long. What it then does unseen fails no property.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
echo '__attribute__((noipa)) void closed(long handle) { __asm__ volatile(".rept 8; nop; .endr"); }' >plugin.c
cc -O2 -shared -fPIC plugin.c -o plugin.so
cat >turns.rv <<END
import "$TESTS/specs/servant.rv"
property in_turn { for each h  match (opened(h, _); closed(h))* }
END
events=(--spec turns.rv --events)

# stopped COMMAND...: runs a command while rvtrace is stopped. Waiting at each step would take 20 seconds.
stopped() {
    freeze "$watcher"
    local start=$SECONDS
    "$@"
    ((SECONDS - start < 10))
    kill -CONT "$watcher"
}
often() { for _ in {1..20}; do order "$@"; done; }
after_flood() { order flood "$1" && "${@:2}"; }

# The library closes what the program has opened.
serve ./servant
watch --backend inline
order load 5
leave 0
says 'closed\(handle = 5\)' 'no violations'
for rounds in 1 20000; do
    watch --backend inline
    stopped after_flood $rounds often load 5
    often load 5
    order open 6
    soon grep -q 'closed(handle = 6)' err
    leave 0
    says 'it waited in vain for probes while rvtrace was stopped' 'no verdict'
    is_intact "$servant"
done

# A child's program goes unwatched. The parent is judged on, and later programs are followed.
watch --backend inline
stopped often system
is_followed() { order system && grep -q 'startup of .*true' err; }
soon is_followed
order load -5
leave 66
says 'it started a program while rvtrace was stopped' 'error\[in_turn\]' '1 error'

watch --backend inline
stopped order exec
order flood 1
leave 0
says 'it started a program while rvtrace was stopped'
is_intact "$servant"
dismiss
