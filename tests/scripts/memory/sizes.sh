# shellcheck shell=bash
# A limit that is no size, or is too small, is refused before the program runs. One that is never neared changes nothing.
exits 125 rvtrace --max-memory 64 -- touch ran
says 'needs a unit, as in 64M'
exits 125 rvtrace --max-memory -1G -- touch ran
says 'write a size such as 64M'
exits 125 rvtrace --max-memory 1.5mb -- touch ran
says 'a limit of 1.5 MiB is too small' 'the least that will do is --max-memory [0-9]+M'
[[ ! -e ran ]]
exits 0 rvtrace --max-memory "$(grep -Eo '[0-9]+M$' err)" -- touch ran
[[ -e ran ]]

printf 'open,a.txt,1\nread,2\nclose,1\n' >trace.csv
exits 66 check trace.csv
mv out unlimited
exits 66 check --max-memory 1GiB trace.csv
cmp out unlimited
