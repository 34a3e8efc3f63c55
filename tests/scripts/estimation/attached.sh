# shellcheck shell=bash
# An attached process outruns rvtrace. The gaps have counts, so there is an estimate, and the recording gives the same.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
cat >turns.rv <<END
import "$TESTS/specs/servant.rv"
property in_turn { for each h  match (opened(h, _); closed(h))* }
END
printf 'hush\nflood 500\n' | exits 0 rvtrace --spec turns.rv --record whole.rec -- ./servant
exits 0 rvtrace learn --spec turns.rv --output turns.model whole.rec

serve ./servant
rvtrace --spec turns.rv --model turns.model --record run.rec --events --format json --output report \
    --backend inline --pid "$servant" 2>err 7>&- &
watcher=$!
soon grep -qs '"tick"' report
order hush
freeze "$watcher"
order flood 15000
kill -CONT "$watcher"
order flood 100
leave 0
dismiss
estimates() { grep -oP '"estimates":\{"in_turn":\{.*?"probability":[01]\.\d{0,6}' "$1"; }
missing=$(grep -oP '"missing":\K\d+' report | awk '{ sum += $1 } END { print sum }')
((missing > 0))
grep -q "\"lost\":$missing," report
estimates report >live
exits 0 rvtrace check --spec turns.rv --model turns.model --format json run.rec
estimates out | diff live -
exits 0 rvtrace check --spec turns.rv --model turns.model run.rec
prints '^rvtrace: .in_turn. held with probability'
exits 125 rvtrace learn --spec turns.rv --output turns.model run.rec
says 'lacks some events'
