# shellcheck shell=bash
# A deadline is reported when it passes, while the program raises nothing.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

events_and 'property prompt { for each h  assert always (take(h, _) implies eventually[0, 200ms] give(h)) }' >prompt.rv
mkfifo input
rvtrace --spec prompt.rv -- ./handles leak wait <input 2>err &
exec 3>input
soon grep -q 'with h = 4' err
never_says 'rvtrace: 1 error'
exec 3>&-
status=0
wait $! || status=$?
((status == 66))
says 'time bound passes' 'raises .take. at [0-9.]+ s'
