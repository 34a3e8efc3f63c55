# shellcheck shell=bash
# A recording of the fourth version keeps the counts of its gaps for ever.
base64 -d "$TESTS/scripts/estimation/counted_gaps.base64" >run.rec
echo 'event opened(handle) event closed(handle) property in_turn { for each h  match (opened(h); closed(h))* }' >turns.rv
printf 'opened,%s\nclosed,%s\n' 1 1 2 2 1 1 | exits 0 rvtrace learn --spec turns.rv --output turns.model -
exits 0 rvtrace check --spec turns.rv --model turns.model run.rec
prints 'in_turn. held with probability'
