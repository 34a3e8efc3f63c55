# shellcheck shell=bash
# Files that can hold a program's data are private, and an older one gives way only to a complete one.
build programs/inverts_then_waits.c
printf 'read,1\n' >bad.csv
printf 'read,1\nread\n' >broken.csv

is_private() {
    for file; do [[ -s $file && $(stat -c %a "$file") == 600 ]]; done
}
no_leftovers() {
    [[ -z $(find . -name '.rvtrace*' -o -name '*.partial') ]]
}

for mask in 0 277; do
    for file in report run.rec graph; do echo old >$file && chmod 666 $file; done
    (umask $mask && rvtrace --output report --record run.rec --save-graph graph -- ./inverts_then_waits </dev/null >/dev/null) || true
    is_private report run.rec graph
    grep -q lock_order report
done
umask 022
exits 0 rvtrace graph graph --output graph.dot
exits 66 check --format junit --output junit.xml bad.csv
[[ $(stat -c %a graph.dot junit.xml) == $'600\n600' ]]
no_leftovers

# What a killed run found is beside the older files, and a later run leaves it there.
mkfifo input
cp report old.report && cp run.rec old.rec
rvtrace --output report --record run.rec -- ./inverts_then_waits <input >/dev/null &
exec 3>input
soon grep -qs lock_order report.partial
soon test -s run.rec.partial
kill -KILL $!
wait $! || true
exec 3>&-
cmp report old.report
cmp run.rec old.rec
is_private report.partial run.rec.partial
exits 125 check --output report broken.csv
says 'report. is left as it was.* is in .*report\.2\.partial'
grep -q only_when_open report.2.partial
grep -q lock_order report.partial
rm ./*.partial

exits 127 rvtrace --output report --record new.rec -- ./missing
exits 127 rvtrace --format sarif --output report -- ./missing
[[ ! -e new.rec ]]
no_leftovers
status=0
(trap '' XFSZ && ulimit -f 0 && check --output report bad.csv 2>/dev/null) || status=$?
[[ $status == 125 ]]
cmp report old.report

# Of two runs with one name, the last to end has it.
rvtrace --output shared -- ./inverts_then_waits <input >/dev/null &
exec 3>input
soon grep -qs lock_order shared
exits 66 check --output shared bad.csv 3>&-
grep -q only_when_open shared
exec 3>&-
wait $! || true
[[ $(grep -c '^rvtrace:' shared) == 1 ]]
grep -q lock_order shared
exits 0 rvtrace --output shared -- rm shared shared.partial
is_private shared

# A document is not there until it is whole, and still has a name of its own.
exits 0 rvtrace --format sarif --output new.sarif -- test ! -e new.sarif
exits 125 rvtrace --format sarif --output twice --record ./twice -- touch ran
says 'another output of this run'

# An empty file is written in place, for whoever has it open. Links and descriptors stay what they are.
: >empty
exec 4<empty
exits 66 check --output empty bad.csv
grep -q only_when_open <&4
ln -s target link
for _ in dangling existing; do exits 66 check --output link bad.csv; done
[[ -L link ]]
is_private target empty
echo first >log
exits 66 check --output /dev/fd/5 bad.csv 5>>log
[[ $(head -1 log) == first ]]
grep -q only_when_open log
exits 0 rvtrace --output /dev/stderr -- sh -c 'echo own >&2'
says '^own$' '^rvtrace:'

mkdir closed && echo old >closed/report && chmod 666 closed/report && chmod 555 closed
exits 125 unprivileged rvtrace --output closed/report -- touch ran
chmod 755 closed
says 'no file can be made in its folder'
[[ ! -e ran && $(<closed/report) == old ]]
no_leftovers
