# shellcheck shell=bash
# --events prints every event, and `check` reads the JSON back to the same verdicts.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

exits 66 run --events -- ./handles misuse
says '^ +[0-9]+\.[0-9]{6} s  pid [0-9]+  startup of .*/handles$' 'tid [0-9]+  use\(handle = 3, amount = 0\.5\)$' 'shutdown of'
never_says $'\033'

exits 66 run --events --format json -- ./handles misuse
says '^\{"type":"event","event":"use","args":\{"handle":3,"amount":0\.5\},"tid":[0-9]+,"pid":[0-9]+,"time":[0-9.]+\}$' \
    '"name":"a\\u001b\[2Jb"' '"event":"startup"' '"event":"shutdown"' '"events":\[\],"kind":"absent"'
never_says '"take".*"kind":"absent"'

echo 'property takes { assert eventually take(_, _) }' >>handles.rv
for words in '' 'churn 20000' 'churn 1 system' 'leak offend 3' misuse daemon; do
    status=0
    run --events --format json --output events -- sh -c "./handles $words; true" || status=$?
    exits "$status" rvtrace check --spec handles.rv --format json events
    [[ $(verdicts out) == "$(verdicts events)" ]]
    [[ $words != 'churn 20000' || $(grep -c '"event":"give"' events) == 20000 ]]
done
touch 'done'
