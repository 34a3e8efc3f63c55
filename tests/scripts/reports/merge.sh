# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Several reports make one, and a file as people save it gives the same.
build programs/misuses.c
exits 66 rvtrace --format json --output one.json -- ./misuses
exits 66 rvtrace --format json -- ./misuses heap
mv err two.json
exits 66 rvtrace report --format json one.json two.json
[[ $(grep -c '^{"type":"violation"' out) == 7 ]]
prints '"type":"summary".*"errors":5,.*"processes":2,"reports":2,"threads":6,.*"deadlock":"true"'
cat one.json two.json | exits 66 rvtrace report -
prints '^rvtrace: 5 errors, 1 warning, 1 note; read 2 reports, of [0-9]+ events in 6 threads of 2 processes$'
prints '^rvtrace: 2 commands showed \[destroy_locked\]' '^    \./misuses heap$'

# The repeats of a spec's property add up, and what a baseline has excused stays so.
echo 'event opened() = call open_account(..)  property once_only { never opened() }' >opens.rv
exits 66 rvtrace --spec opens.rv --format json --output opens.json -- ./misuses
exits 66 rvtrace report opens.json opens.json
prints '^rvtrace: `once_only` was violated 2 times in main \(.*:8[0-9]\)' '^rvtrace: 2 errors; read 2 reports'
exits 0 rvtrace report --save-baseline known one.json
exits 0 rvtrace report --baseline known --format json --output known.json one.json
exits 0 rvtrace report known.json
prints '^rvtrace: no new violations; 6 known findings; saw'
exits 66 rvtrace report --baseline known one.json two.json
prints '^rvtrace: 1 error; 6 known findings; read 2 reports'

exits 66 rvtrace report one.json
mv out expected
{ printf '\xef\xbb\xbf\r\n' && sed 's/$/\r\n/' one.json; } >dos.json
gzip <one.json >one.gz
zstd <one.json >one.zst
iconv -t utf-16 one.json >wide.json
for file in dos.json one.gz one.zst wide.json; do
    exits 66 rvtrace report $file
    diff expected out
done

# The program's own lines are passed over, even one that it did not end.
{ echo starting && echo '{"type":"request","path":"/"}' && printf '50%%' && cat one.json; } >mixed.log
exits 66 rvtrace report mixed.log
prints 'passed over 2 lines that rvtrace did not write, from mixed.log:1 on' '^rvtrace: 4 errors'

# A killed run leaves half a line.
head -c -20 one.json >cut.json
exits 66 rvtrace report cut.json
prints '`cut.json` has no summary' '^rvtrace: 4 errors, 1 warning, 1 note, and there may be more: 1 run did not end'
exits 66 rvtrace report --format json one.json cut.json
prints '"cut_short":true.*"deadlock":"unknown"'
tail -1 one.json | exits 66 rvtrace report --strict -
prints 'lacks 6 findings that its summary counts'

# The first release had no scenes, focus or text.
cat >old.json <<'END'
{"type":"violation","bindings":{"l":"a"},"event_index":4,"help":null,"message":"`a` is unlocked","notes":[],"pid":40,"property":"unlock_unowned","severity":"error","witness":[{"args":{"l":"0x40"},"event":"release","label":"unlocks `a`","stack":[{"column":null,"file":null,"function":"unlock","library":true,"line":null,"module":"libc.so.6","offset":"0x10"},{"column":null,"file":"gone.c","function":"audit","library":false,"line":7,"module":"app","offset":"0x20"}],"thread":2,"thread_name":"teller","tid":41}]}
{"type":"answer","bindings":{},"partial":false,"pid":40,"property":"rows","values":{"rows":50}}
{"type":"summary","caveats":0,"errors":1,"events":4,"lost":0,"notes":0,"processes":1,"threads":3,"verdicts":{"unlock_unowned":"false"},"violations":1,"warnings":0}
END
exits 66 rvtrace report old.json
prints '^  thread 2 "teller"$' 'gone.c:7 in audit: unlocks `a`' '^answer\[rows\]: .*50' '^rvtrace: 1 error; read 1 report, of 4 events'

refuses() {
    exits 125 rvtrace report "${@:2}"
    says "$1" 'help:'
}
sed '2s/"severity":"[a-z]*"/"severity":"dire"/' one.json >bad.json
refuses '^error: bad.json:2: the record cannot be read: unknown variant `dire`' bad.json
{ head -c 100 one.json && echo && cat one.json; } >torn.json
refuses '^error: torn.json:1: the record breaks off' torn.json
refuses '^error: expected:1: no line is a record of a JSON report' expected
refuses '^error: misuses:[0-9]+: the line is not UTF-8' misuses
refuses '^error: cannot read the report `missing.json`' one.json missing.json
refuses '^error: the report `/dev/null` has no record' /dev/null
refuses 'would overwrite `one.json`' --output one.json two.json one.json
