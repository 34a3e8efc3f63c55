# shellcheck shell=bash
# No collector holds the program up or changes its status, and every loss is said.
# shellcheck source=tests/scripts/monitoring/peers.bash
source "$TESTS/scripts/monitoring/peers.bash"
events_and 'property mild { never bad_use() severity warning }' >mild.rv
# More violations than the queue has room for.
{ grep '^event' handles.rv; printf 'property p%s { never bad_use() }\n' {1..1100}; } >many.rv

# loses NAME ANSWER SPEC STATUS PATTERN: each waits for the collector at its end, so they run side by side.
loses() {
    mkdir "$1"
    collector "$1" "$2"
    (
        cd "$1" || exit
        exits "$4" rvtrace --spec "../$3" --otlp "http://$collector" -- ../handles offend 1
        says "the collector at http://$collector/v1/logs has not taken $5"
    ) &
    runs+=($!)
}
runs=()
loses dead dead mild.rv 0 '1 of 1 violation: Connection refused'
loses hanging hang many.rv 66 '1100 of 1100 violations: it did not answer in time'

# A failure that may pass is tried again, and is told while the program runs.
collector flaky dead 503 200
start --spec handles.rv --otlp "http://$collector" -- ./handles misuse wait
soon grep -q 'is not taking violations: Connection refused' err
shows 'otlp_pending_records 1' 'otlp_sent_records_total 0'
touch flaky.revive
soon shows 'otlp_sent_records_total 1' 'otlp_pending_records 0' 'otlp_dropped_records_total 0'
finish 66
never_says 'has not taken'
[[ $(grep -c ^POST flaky.headers) == 2 ]]

# One that will not pass is tried once. A loss is no caveat, so it takes nothing from the verdicts.
for case in '401:it answered 401 Unauthorized' 'partial:it rejected some, saying .*too old'; do
    collector "${case%%:*}" "${case%%:*}"
    start --format json --spec handles.rv --otlp "http://$collector" -- ./handles misuse wait
    soon shows 'otlp_dropped_records_total 1' 'otlp_sent_records_total 0'
    finish 66
    says "\"type\":\"remark\".*has not taken 1 of 1 violation: ${case#*:}" '"caveats":0'
    [[ $(grep -c ^POST "${case%%:*}.headers") == 1 ]]
done

for run in "${runs[@]}"; do
    wait "$run"
done
