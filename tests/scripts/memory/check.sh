# shellcheck shell=bash disable=SC2016
# A trace that leaks is checked within the limit, and so is one whose events multiply slices or findings.
# shellcheck source=tests/scripts/memory/limit.bash
source "$TESTS/scripts/memory/limit.bash"

# Its handles are long texts. The early ones are closed once, the last twice, and most never.
seq -f "%0100.0f-handle" 80000 >handles
{ sed 's/^/open,a.txt,/' handles; sed -n '1,50s/^/close,/p; ${s/^/close,/; p; p}' handles; } >trace.csv
sed 's/: ptr//' "$TESTS/specs/files.rv" >files.rv
within 16 66 rvtrace check --spec files.rv --max-memory 16M --prefix trace.csv
counts 1 '^rvtrace: warning: to stay within 16 MiB, rvtrace shed about .* of what `only_when_open` remembers' out
prints '^only_when_open +false \(1 violation\)' 'trace.csv:80052' '^rvtrace: shed about .*, in [0-9]+ step'

# Every slice fails at the end, and their findings would take many times the memory.
seq -f 'open,a.txt,%.0f' 30000 >trace.csv
within 16 66 rvtrace check --spec files.rv --max-memory 16M --format json trace.csv
counts 1024 '"type":"violation"' out
prints '"type":"caveat".*more findings at once' '"unlisted":\{"only_when_open":28976\}' '"shed":\[\]'

echo 'event a(x) event b(y) property pairs { for each x, y never a(x); b(y); b(y) }' >pairs.rv
{ seq -f 'a,%.0f' 25000; seq -f 'b,%.0f' 20; } >trace.csv
within 16 0 rvtrace check --spec pairs.rv --max-memory 16M trace.csv
prints '^pairs +unknown' 'of what `pairs` remembers'

# The names of a lock trace cannot be shed.
{ printf 'T1|acq(A)|1\nT1|acq(B)|2\nT1|rel(B)|3\nT1|rel(A)|4\nT2|acq(B)|5\nT2|acq(A)|6\n'; seq -f 'T3|req(%0200.0f)|7' 50000; } >trace.std
within 16 66 rvtrace check --spec locks --max-memory 16M trace.std
prints '^error\[lock_order\]' 'the rest of the trace is unread' '^unlock_unowned +unknown'
