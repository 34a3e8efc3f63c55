# shellcheck shell=bash
# A JSON report loses nothing: `rvtrace report` makes the same JSON of it, and the text that the run would have had.
# same COMMAND...: the command reports the same in every run.
same() {
    local status=0
    rvtrace "$@" >expected || status=$?
    exits "$status" rvtrace "$@" --format json --output run.json
    exits "$status" rvtrace report --format json run.json
    diff run.json out
    exits "$status" rvtrace report run.json
    diff expected out
}

cat >all.rv <<'END'
import locks
lock order ledger < bank.mutex
event destroyed(l: ptr) = call pthread_mutex_destroy(l)
event unlocked(l: ptr) = call pthread_mutex_unlock(l)
property kept { never destroyed(_) }
property idle { for each l  never unlocked(l)  severity warning }
property unlocks { for each l  let all = count(unlocked(l))  answer all }
END
build programs/misuses.c
exits 66 rvtrace --spec all.rv --record run.rec -- ./misuses heap
same check --spec all.rv --save-graph run.graph run.rec
prints '^error\[lock_(order|hierarchy)\]' '^note\[lock_order_latent\]' '^warning\[exit_locked\]' '^error\[kept\]' '^answer' 'times in'
same graph run.graph
prints '^error\[lock_order\]'

printf '%s\n' event,time,handle read,1.5,{1..9} Close,2,1 >run.csv
same check --spec "$TESTS/specs/files.rv" run.csv
prints '9 violations, 5 shown' 'looks like'
printf '%s\n' 'T1|acq(a)|1' 'T2|acq(b)|2' 'T1|req(b)|3' 'T2|req(a)|4' 'T3|rel(c)|5' >locks.std
same check --spec locks locks.std
prints '^error\[deadlock\]' '^error\[unlock_unowned\]'

# What no recording has is compared between two runs, without their ids and addresses.
alike() {
    exits 66 rvtrace --output text "$@"
    exits 66 rvtrace --format json --output run.json "$@"
    exits 66 rvtrace report --format json run.json
    diff run.json out
    exits 66 rvtrace report run.json
    diff <(masked text) <(masked out)
}
masked() { sed -E 's/0x[0-9a-f]+|(thread|tid|process) [0-9]+//g' "$1" | sort; }
build programs/hangs.c
alike --on-deadlock kill -- ./hangs mutex
grep -q '"held":\[' run.json
prints '^error\[deadlock\]' ' takes `' 'has hung, and was killed'
build cases/races/unprotected_global.c
sed -n 's|^// rv: ||p' "$TESTS/cases/races/unprotected_global.c" >race.rv
exits 66 rvtrace --spec race.rv --record race.rec -- ./unprotected_global
same check --spec race.rv race.rec
prints '^error\[data_race\]'

exits 66 rvtrace --profile-locks=1ns --format json --output run.json -- ./misuses
exits 66 rvtrace report --format json run.json
diff run.json out
exits 66 rvtrace report run.json
prints '^lock profile: the waits and holds of over 1ns'
