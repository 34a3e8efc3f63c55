# shellcheck shell=bash
# Only a program that has the code for an event, and that has ended, owes anything.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

events_and 'property takes { assert eventually take(_, _) }' >takes.rv
exits 0 rvtrace --strict --spec takes.rv -- sh -c './handles churn 1 system; true'
exits 66 rvtrace --spec takes.rv --format json -- sh -c './handles churn 1; ./handles system; true'
says '"errors":1,' '"repeats":\[\]'

# Children that end just before the run does have not outlived it.
exits 0 run --events --format json -- sh -c './handles churn 1; (:); (:); (:)'
says '"lifecycle":"true"'
never_says '"kind":"(gap|unknown_past)"'

exits 0 rvtrace --spec takes.rv -- true
says 'matched no function' 'no verdict: nothing was watched'

exits 0 run --format json --record run.rec -- ./handles daemon
touch 'done'
says 'outlived the program' '"lifecycle":"unknown"'
exits 0 rvtrace check --spec handles.rv --format json run.rec
prints 'outlived the program' '"lifecycle":"unknown"'
