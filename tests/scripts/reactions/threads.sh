# shellcheck shell=bash
# Of two threads that give one thing back at once, exactly one is refused. A signal handler can interrupt the wait.
# shellcheck source=tests/scripts/reactions/closes.bash
source "$TESTS/scripts/reactions/closes.bash"

loans 'enforce return -1'
exits 0 rvtrace --spec spec.rv -- ./closes race
prints '^200 done, 200 refused$'
says '.loans. was enforced [0-9]+ times'
# With times, the events of the program wait for those of the shell that started it.
exits 0 rvtrace --spec spec.rv --record run.rec -- sh -c './closes interrupted; echo $?'
prints survived '^0$'

# A function that gives a floating-point number cannot be refused.
echo 'weigh 3' | exits 66 rvtrace --spec spec.rv -- ./closes obey
prints '^3.5$'
says 'it was not prevented'
