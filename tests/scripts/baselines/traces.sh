# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Baselines and suppressions for trace files.
{ seq -f 'read,%g' 7; echo open,a.txt,9; } >old.csv
exits 0 check old.csv --save-baseline known
prints '8 violations, 5 shown' 'saving 8 findings'
exits 0 check old.csv --baseline "$TESTS/baselines/version_1.baseline"

{ echo open,b.txt,90; seq -f 'read,%g' 21 27; } >other.csv
exits 0 check other.csv --baseline known --strict
prints '^only_when_open  false \(8 known or suppressed\)' 'no new violations; 8 known findings'

# The five that are shown are new ones.
seq -f 'read,%g' 14 >more.csv
exits 66 check more.csv --baseline known
[[ $(grep -c '^error' out) == 5 ]]
prints '0x8 is read' 'false \(7 violations, 5 shown, and 7 known or suppressed\)' '7 errors; 7 known findings'
echo 'only_when_open:read(0xe)' >rules
exits 66 check more.csv --baseline known --suppressions rules
prints '6 errors; 7 known and 1 suppressed findings'
exits 66 check more.csv --format json --output more.json
exits 66 rvtrace report more.json --baseline known
[[ $(grep -c '^error' out) == 5 ]]
prints '7 errors; 7 known findings'

# A name is a part of what a finding is.
echo 'event login(user) event act(user) property logs_in { for each user  assert always (act(user) implies once login(user)) }' >users.rv
echo '{"event":"act","args":["alice"]}' >alice.jsonl
exits 0 rvtrace check --spec users.rv alice.jsonl --save-baseline users
exits 0 rvtrace check --spec users.rv - --baseline users <<<$'login,bob\nact,alice'
exits 66 rvtrace check --spec users.rv - --baseline users <<<act,bob

rapid() {
    printf 'T%s|acq(%s)|%s1\nT%s|acq(%s)|%s2\nT%s|rel(%s)|0\nT%s|rel(%s)|0\n' "$1" "$2" "$4" "$1" "$3" "$4" "$1" "$3" "$1" "$2"
}
{ rapid 1 L1 L2 1; rapid 2 L2 L1 2; } >old.std
{ rapid 7 L2 L1 5; rapid 3 L1 L2 6; } >moved.std
{ rapid 1 L1 L3 1; rapid 2 L3 L1 2; } >other.std
exits 0 rvtrace check --spec locks old.std --save-baseline locks
exits 0 rvtrace check --spec locks moved.std --baseline locks
prints '^lock_order +false \(1 known or suppressed\)'
exits 66 rvtrace check --spec locks other.std --baseline locks
echo class:L3 >rules
exits 0 rvtrace check --spec locks other.std --suppressions rules
