# shellcheck shell=bash
# A recording is checked to the same reports as its run.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

for format in text json; do
    exits 66 run --spec locks --format $format --record run.rec -- \
        sh -c './handles leak churn 5000 invert misuse offend 9 system; ./handles misuse'
    mv err live
    exits 66 rvtrace check --spec handles.rv --spec locks --format $format run.rec
    diff live out
done
prints '"property":"lock_order"' '"thread_name":"backwards"' '"function":"late_user"'
exits 66 rvtrace check --spec handles.rv --spec locks --format json - <run.rec
diff live out

exits 66 rvtrace --record locks.rec -- ./handles invert
mv err live
exits 66 rvtrace check --spec locks locks.rec
diff live out
