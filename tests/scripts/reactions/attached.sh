# shellcheck shell=bash
# Nothing is refused for what may have come before an attachment, and calls proceed if rvtrace stalls or dies.
# shellcheck source=tests/scripts/reactions/closes.bash
source "$TESTS/scripts/reactions/closes.bash"

loans 'enforce return -1'
cat >>spec.rv <<'END'
property ruled { fact out(id)  rule taken(id) do add out(id)  rule given(id) if not out(id) -> error  enforce return -2 }
END
serve ./closes obey
order take 1 1
rvtrace --spec spec.rv --events --pid "$started" 2>err 7>&- &
watcher=$!
is_watched() { order take 9 9 && grep -q 'taken(' err; }
soon is_watched
says 'the .enforce. of .ruled. refuses no call'
never_says 'of .loans. refuses'
order give 1 0
order give 1 -1
freeze "$watcher"
order give 1 0
order give 1 0
kill -CONT "$watcher"
soon grep -q 'it was not prevented' err
order give 2 0
order give 2 -1
kill -KILL "$watcher"
wait "$watcher" || true
order give 2 0
dismiss 0
