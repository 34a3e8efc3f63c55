# shellcheck shell=bash
# A recording is read up to where rvtrace was killed or the disk was full.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

has_misuse() {
    rvtrace check --spec handles.rv run.rec >out 2>err || true
    grep -q 'handle 3 is used' out
}

mkfifo input
rvtrace --spec handles.rv --record run.rec -- ./handles leak misuse wait <input 2>live &
exec 3>input
soon has_misuse
kill -KILL $!
wait $! || true
exec 3>&-
exits 66 rvtrace check --spec handles.rv run.rec
prints 'was cut short' 'in late_user'
never_prints 'never given back'

run --record whole.rec -- ./handles churn 100000
head -c $(($(stat -c %s whole.rec) / 2)) whole.rec >cut.rec
exits 0 rvtrace check --spec handles.rv --format json cut.rec
prints 'was cut short' '"valid":"presumably_true"'
exits 66 rvtrace check --strict --spec handles.rv cut.rec

exits 125 run --record /dev/full -- sh -c './handles churn 100000 misuse; echo ended'
prints ended
says 'handle 3 is used' 'cannot write the recording ./dev/full.: No space'
