# shellcheck shell=bash
# Each event of a witness has its source line, callers and thread, however long ago it was.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

exits 0 run --strict -- ./handles churn 10
says '^rvtrace: no violations; saw 30 events in 1 thread of 1 process, through 3 functions of handles$'

exits 66 run -- ./handles misuse
says '^error\[lifecycle\]: handle 3 is used while it is free' 'first, thread 1 "handles" raises .take.' \
    'handles\.c:[0-9]+ in misuse' '\^ give\(handle = 3\)' 'called from main' 'then thread 2 "late" raises .use.' \
    'name = "a\\u\{1b\}\[2Jb"' 'with handle = 3, in process [0-9]+ \(handles\)$'
never_says $'\033'

exits 66 run -- ./handles leak churn 1000
says 'a thread raises .take., too long ago' 'in spin_lock$' 'take\(handle = 4, name = \?\)' 'at its end'

exits 66 run --format json -- ./handles misuse
says '"args":\{"amount":0.5,"handle":3\},"event":"use"' '"function":"late_user"' \
    '"thread":2,"thread_name":"late","tid":[0-9]+,"time":null'

exits 66 run --spec locks -- ./handles invert misuse
says 'error\[lock_order\]' 'thread 2 "backwards"' 'thread 3 "late"' '2 errors; saw 3 events and [0-9]+ lock acquisitions'
