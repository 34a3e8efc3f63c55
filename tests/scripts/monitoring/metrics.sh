# shellcheck shell=bash
# The counts are there from the start, and follow the program while it runs.
# shellcheck source=tests/scripts/monitoring/peers.bash
source "$TESTS/scripts/monitoring/peers.bash"
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
# shellcheck disable=SC2016 # The backticks are the spec's.
printf '%s\n' 'property `odd "\\` { never give(77) }' >>handles.rv

for backend in "${backends[@]}"; do
    start --backend "$backend" --spec handles.rv --spec locks -- ./handles wait invert offend 50 wait
    soon shows 'running_processes 1' 'processes_total 1' 'events_total 0' 'lost_events_total 0' 'caveats_total 0' \
        'violations_total{property="lock_order",severity="error"} 0' \
        'violations_total{property="odd \"\\",severity="error"} 0' \
        'excused_total{property="deadlock",standing="known"} 0'
    prints '^rvtrace_resident_memory_bytes [1-9][0-9]{6}' '^rvtrace_cpu_seconds_total [0-9.]+$' \
        '^rvtrace_build_info\{version="[0-9.]+"\} 1$'
    cut -d' ' -f1 out | sort >before
    echo >&3
    soon shows 'violations_total{property="lock_order",severity="error"} 1' \
        'violations_total{property="valid",severity="error"} 1' 'occurrences_total{property="valid"} 50' 'events_total 50'
    soon has_counted_locks
    cut -d' ' -f1 out | sort | diff before -
    finish 66
done

# What processes have counted stays when they end.
exits 66 rvtrace -- ./handles invert
each=$(grep -Eo 'saw [0-9]+' err | tr -dc 0-9)
start -- sh -c './handles invert; ./handles invert; read -r _'
soon shows "lock_acquisitions_total $((2 * each))" 'running_processes 1'
finish 66
