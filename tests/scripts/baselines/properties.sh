# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# The findings of a spec's properties, and races.
stored=$TESTS/baselines/version_1.baseline
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"
exits 0 run --baseline "$stored" -- ./handles churn 3 offend 7 leak misuse
says 'no new violations; 3 known findings'
never_says 'shown once'

sed -e 's/(4,/(40,/; s/(3/(30/; s/^PROBED/\n&/' -e 's/take(40, "leaked");/& use(40, 1);/' "$TESTS/programs/handles.c" >moved.c
cc -O0 -g -w -pthread moved.c -o moved
exits 0 run --baseline "$stored" -- ./moved misuse leak offend 1
sed -i 's/spin_lock/other_leaker/' moved.c
cc -O0 -g -w -pthread moved.c -o moved
exits 66 run --baseline "$stored" -- ./moved misuse leak
says 'in other_leaker' '1 error; 1 known finding'
echo 'lifecycle:^other_leaker$' >rules
exits 0 run --baseline "$stored" --suppressions rules -- ./moved misuse leak
says '1 known and 1 suppressed findings'

printf 'import races\nwatch balance\n' >races.rv
build cases/races/unprotected_global.c
sed 's/(credit, debit)/(debit, credit)/' "$TESTS/cases/races/unprotected_global.c" >swapped.c
cc -O0 -g -w -pthread -I"$TESTS/cases" swapped.c -o swapped
for program in unprotected_global swapped; do
    exits 0 rvtrace --spec races.rv --baseline "$stored" --record run.rec -- ./$program
    says '1 known finding'
done
printf '%s\n' race:^balance$ race:take_turn race_top:debit race_top:take_turn deadlock:debit >rules
exits 0 rvtrace check --spec races.rv --suppressions rules run.rec
prints '1 suppressed finding' 'rules:4: ' 'rules:5: '
never_prints 'rules:[123]:'
