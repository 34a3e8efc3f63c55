# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# The first format's baseline holds whatever the flags, folder, lines, names and order of threads.
# shellcheck source=tests/scripts/baselines/faults.bash
source "$TESTS/scripts/baselines/faults.bash"
stored=$TESTS/baselines/version_1.baseline
faults -O0
every exits 66 rvtrace
every exits 0 rvtrace --strict --save-baseline saved
says 'error\[lock_order\]' 'saving 6 findings to `saved`'
[[ $(stat -c %a saved) == 600 ]]
exits 1 grep -vxFf "$stored" saved

mkdir elsewhere
sed 's/^static/\n\n&/' "$TESTS/programs/faults.c" >elsewhere/renamed.c
program=elsewhere/test-0123456789abcdef
for flags in -O2 '-O3 -fno-inline -fno-optimize-sibling-calls -no-pie' '-Os -flto'; do
    # shellcheck disable=SC2086 # They are several words.
    cc -g -w -pthread $flags -I"$TESTS/cases" elsewhere/renamed.c -o $program
    REVERSED=1 every exits 0 rvtrace --strict --baseline "$stored"
    says '^rvtrace: no new violations; 6 known findings; saw'
    never_says '^(error|warning)'
done

# A saved report has all that a fingerprint needs, and so has a recording.
every exits 0 rvtrace --baseline saved --format json --output live.json --record run.rec
cp live.json out
summary violations 0 known 6 suppressed 0 lock_order '"false"'
[[ $(grep -c '^{"type":"known"' out) == 6 ]]
exits 0 rvtrace report live.json
prints 'no new violations; 6 known findings'
exits 0 rvtrace report live.json --save-baseline reported
exits 0 rvtrace check --spec locks run.rec --baseline saved --save-baseline replayed
cmp reported replayed
diff <(grep -o '"fingerprint":"[^"]*"' live.json | sort) <(grep -o '"fingerprint":"[^"]*"' saved | sort)
head -n 1 saved >none
exits 66 rvtrace report live.json --baseline none

# Classes, live and in graphs.
exits 0 rvtrace --strict --baseline "$stored" --save-graph classes.graph -- $program classes
says '1 known finding;'
exits 0 rvtrace graph --strict --baseline "$stored" classes.graph
prints 'no new cycles between classes; 1 known finding;'
exits 66 rvtrace graph --strict --baseline none classes.graph
exits 125 rvtrace graph --format dot --baseline none classes.graph
