# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# shellcheck source=tests/scripts/reports/documents.bash
. "$TESTS/scripts/reports/documents.bash"

build programs/misuses.c
exits 66 rvtrace --format json --output run.json -- ./misuses
exits 66 rvtrace report --format junit run.json
as_junit out
prints '^failures: 4, errors: 0' '^Failure lock_order in audit \[[0-9a-f]{8}\]: .*opposite orders' '^Passed deadlock$' \
    '^Skipped exit_locked .*only with --strict' '\^\^\^ unlocks `forks\[0\]`' '^Passed the whole run' '^rvtrace: 4 errors'
exits 66 rvtrace report --format junit --strict run.json
as_junit out
prints '^failures: 6, errors: 0'

exits 0 rvtrace report --format junit --save-baseline known run.json
prints 'failures="0"' 'it goes into the baseline'
exits 0 rvtrace report --format junit --strict --baseline known run.json
as_junit out
prints '^failures: 0, errors: 0' '^Skipped lock_order in audit .*the baseline has it'

echo 'int main(void) { __builtin__exit(0); }' | cc -x c - -o idle
exits 0 rvtrace --format junit --output idle.xml -- ./idle
as_junit idle.xml
prints '^failures: 0' '^Skipped lock_order: no verdict.*no watched lock was ever taken'

# A caveat fails only with --strict.
printf '%s\n' open,a,1 close,1 Read,1 >run.csv
exits 0 check --format junit run.csv
as_junit out
prints '^failures: 0' '^Skipped only_when_open: no verdict: .*`Read` looks like'
exits 66 check --format junit --strict run.csv
as_junit out
prints '^failures: 1' '^Failure the whole run was watched'

# What XML cannot hold is spelt out, and a storm is cut off.
echo 'event open(name)  property absent { for each name  never open(name)  report "{name}" }' >names.rv
{ printf '{"event":"open","args":["]]><&\\u0000\\u001b\\uffff"]}\n' && seq -f '{"event":"open","args":[%g]}' 1500; } >storm.jsonl
exits 66 rvtrace check --spec names.rv --format junit --output storm.xml storm.jsonl
says 'only the first 10 are above; the whole report is in storm.xml' '1501 violations, 1000 shown'
as_junit storm.xml
prints '^failures: 1000,' ']]><&.*ffff' 'any more of its violations are only counted'

# Neither a check that stops nor a report that was cut short passes.
printf '%s\n' 'T1|acq(a)|1' nonsense >bad.std
exits 125 rvtrace check --spec locks --format junit bad.std
as_junit out
prints '^failures: 0, errors: 1'
never_prints Passed
grep exit_locked run.json | head -1 | exits 0 rvtrace report --format junit -
as_junit out
prints '^failures: 0, errors: 1'
never_prints Passed
