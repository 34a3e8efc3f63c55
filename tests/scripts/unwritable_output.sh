# shellcheck shell=bash
exits 125 rvtrace --output absent/report.txt -- touch ran
says 'absent/report\.txt' 'No such file' 'help:'
[[ ! -e ran ]]

exits 125 rvtrace --output /dev/full -- touch ran
says 'No space'
[[ -e ran ]]

echo 'import locks' >mine.rv
exits 125 rvtrace --spec mine.rv --output ./mine.rv -- true
says 'would overwrite .mine\.rv'
grep -q import mine.rv
