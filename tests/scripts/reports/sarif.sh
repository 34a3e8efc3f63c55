# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# shellcheck source=tests/scripts/reports/documents.bash
. "$TESTS/scripts/reports/documents.bash"

# Columns count UTF-16, and a path needs encoding and has a `..` in it.
mkdir build 'a b#é'
sed 's|^    pthread_mutex_unlock(&forks\[0\]);|/*é𝄞*/pthread_mutex_unlock(\&forks[0]);|' "$TESTS/programs/misuses.c" >'a b#é/%.c'
(cd build && cc -O2 -g -pthread '../a b#é/%.c' -o app && strip -o bare app)
exits 66 rvtrace --format sarif --output run.sarif --save-graph run.graph -- build/app
says '^error\[unlock_unowned\]' '^rvtrace: the report is in run.sarif$' '^rvtrace: 4 errors, 1 warning, 1 note; saw'
grep -q '"uri":"a%20b%23%C3%A9/%25.c","uriBaseId":"%SRCROOT%"' run.sarif
as_sarif run.sarif
prints '^successful: True' '^error unlock_unowned a b#é/%.c 39 8 92 \[1\] - `forks\[0\]` is unlocked' \
    '^error lock_order a b#é/%.c [0-9 ]+ \[2, 2\] ' '^warning exit_locked ' '^note lock_order_latent '

exits 66 rvtrace --format json --output bare.json -- build/bare
exits 66 rvtrace report --format sarif bare.json
as_sarif out
prints '^error unlock_unowned bare\+0x[0-9a-f]+ \[1\]'

# GitHub wants a file for each result, though code may be in none, and a stack may be empty.
sed -E 's/"(module|module_path|build_id)":"[^"]*"/"\1":null/g' bare.json >anonymous.json
/usr/bin/python3 -c '
import json, sys
for record in map(json.loads, sys.stdin):
    print(json.dumps(record | {"witness": []} if record.get("property") == "exit_locked" else record))
' <anonymous.json | exits 66 rvtrace report --format sarif -
as_sarif out
prints '^error unlock_unowned 0x[0-9a-f]+ \[1\]' '^warning exit_locked <no-file> '

exits 0 rvtrace report --save-baseline known bare.json
echo 'destroy_locked:*' >rules
exits 0 rvtrace report --format sarif --baseline known --suppressions rules bare.json
as_sarif out
prints '^error unlock_unowned .* unchanged the mutex' '^error destroy_locked .* unchanged destroy_locked:\* the mutex'

exits 66 rvtrace graph --format sarif run.graph
as_sarif out
prints '^error lock_order a b#é/%.c [0-9 ]+ \[2, 2\] '

# A program's text is no placeholder or link. Answers and caveats are told.
cat >names.rv <<'END'
event open(name)
property absent { for each name  never open(name)  report "{name} is opened" }
property opens { let all = count(open(_))  answer all }
END
printf '%s\n' 'open,{0} [a](https://b)' Open,x >run.csv
exits 66 rvtrace check --spec names.rv --format sarif run.csv
as_sarif out
prints '^error absent run.csv 1 \[1\] - .*\{\{0\}\} \\\[a\\\]\(https://b\)' '^note answer\[opens\]: all = 1' '^warning .*`Open` looks like'

printf '%s\n' 'T1|acq(a)|1' 'T1|acq(b)|2' 'T1|rel(b)|3' 'T1|rel(a)|4' 'T2|acq(b)|5' 'T2|acq(a)|6' >locks.std
exits 66 rvtrace check --spec locks --format sarif locks.std
as_sarif out
prints '^error lock_order locks.std 6 \[1, 1\] '

# A check that stops is no success, and standard input has the property's place.
printf '%s\n' read,7 read | exits 125 check --format sarif -
as_sarif out
prints '^successful: False' '^error the run did not get to its end' '^error only_when_open file:///.*/files.rv 5 '

exits 125 check --format sarif --events run.csv
says '^error: --events needs --format text or json'
exits 125 rvtrace --format junit --events -- touch ran
[[ ! -e ran ]]
