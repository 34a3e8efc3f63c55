# shellcheck shell=bash
# A query answers for the events that were seen, when rvtrace leaves a process that goes on.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
cat "$TESTS/specs/servant.rv" - >ticks.rv <<<'property ticks { let seen = count(tick())  answer seen }'
events=(--spec ticks.rv --events)
serve ./servant
for backend in "${backends[@]}"; do
    watch --backend "$backend"
    leave 0
    says "^answer\[ticks\]: seen = $(grep -c ' tick()' err); in process $servant; only of the events that were seen$"
    never_says 'no verdict on .*ticks'
done
dismiss
