# shellcheck shell=bash
printf '%s\n' event,time,tid,pid,file,handle open,0.5,7,2,a,16 '' close,1.25,7,2,,16 read,2,8,2,,16 open,3,7,2,b,32 >run.csv
exits 66 check run.csv
prints '^error\[only_when_open\]: 0x10 is read while it is closed' 'run\.csv:5, event 3' 'with h = 0x10, in process 2' \
    'line 5, at 2 s.*: +read\(0x10\)' 'declared at .*files\.rv:5' 'run\.csv, at the end' \
    '^only_when_open +false \(2 violations\)' '^rvtrace: 2 errors; read 4 events from run\.csv$'
[[ ! -s err ]]

exits 66 check --format json --output report run.csv
[[ ! -s out ]]
/usr/bin/python3 - <<'PYTHON'
import json
during, at_end, summary = map(json.loads, open("report"))
assert (during["event_index"], during["line"], during["pid"], during["bindings"]) == (3, 5, 2, {"h": "0x10"}), during
step = during["witness"][-1]
assert (step["event"], step["args"], step["line"], step["time"]) == ("read", {"handle": "0x10"}, 5, 2), step
assert (at_end["event_index"], at_end["line"], at_end["bindings"]) == (None, None, {"h": "0x20"}), at_end
assert (summary["events"], summary["lost"], summary["violations"]) == (4, 0, 2), summary
assert summary["verdicts"] == {"only_when_open": "false"}, summary
PYTHON

echo open,a,1 | exits 0 check --prefix -
prints '^only_when_open +presumably false$' 'no violations so far; read 1 event from <stdin>'

seq -f read,%g 1000 >many.csv
exits 66 check many.csv
[[ $(grep -c '^error' out) == 5 ]]
prints '1000 violations, 5 shown' '^rvtrace: 1000 errors'
exits 66 check --format json many.csv
[[ $(grep -c '^{"type":"violation"' out) == 1000 ]]
