# shellcheck shell=bash
# An unfinished trace with no events has the verdicts of an empty slice. A finished one is never called clean.
echo 'event a() property wanted { assert eventually a() } property unwanted { never a() }' >empty.rv
exits 0 rvtrace check --spec empty.rv --prefix --format json /dev/null
grep -q '"verdicts":{"unwanted":"presumably_true","wanted":"presumably_false"}' out
grep -q 'the trace has no records' out
exits 66 rvtrace check --spec empty.rv --format json /dev/null
grep -q '"verdicts":{"unwanted":"unknown","wanted":"false"}' out
