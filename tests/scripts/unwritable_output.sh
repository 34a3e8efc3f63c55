# shellcheck shell=bash
exits 125 rvtrace --output absent/report.txt -- touch ran
says 'absent/report\.txt' 'No such file' 'help:'
[[ ! -e ran ]]

exits 125 rvtrace --output /dev/full -- touch ran
says 'No space'
[[ -e ran ]]
