# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A process that was running has its deadlock and the errors that no past excuses, live and in both kinds of replay.
build programs/hung.c
spec=$TESTS/specs/hung.rv
coproc { exec ./hung; }
read -r _ <&"${COPROC[0]}"
pid=$COPROC_PID

exits 66 rvtrace --pid "$pid" --duration 1ms
says 'error\[deadlock\]: 2 threads have hung, waiting for each other over `accounts` and `ledger`' \
    'thread 2 "teller" \(tid [0-9]+\) holds `accounts` and waits for `ledger`' 'hung.c:[0-9]+ in audit' '1 error'

exits 66 rvtrace --spec "$spec" --pid "$pid" --duration 1500ms --record run.rec --events --format json --output live.jsonl
exits 66 rvtrace check --spec "$spec" --format json run.rec
diff <(grep '"type":"violation"' live.jsonl | sort) <(grep '"type":"violation"' out | sort)
prints 'handle 3 is closed twice' 'question 7 is not answered' '"errors":3,' '"deadlock":"false"' '"need_start":\["opened_first"\]'

exits 66 rvtrace check --spec "$spec" live.jsonl
prints 'handle 3 is closed twice' 'question 7 is not answered' 'opened_first +unknown'
never_prints 'question 8|handle [0-9]{3}'

exits 66 rvtrace check --spec "$spec" run.rec
prints '`opened_first` can be judged only from the start of a process'
