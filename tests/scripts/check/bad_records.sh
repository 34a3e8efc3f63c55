# shellcheck shell=bash
printf 'read,1\n\nopen,a,b\nread,2\n' >run.csv
exits 125 check run.csv
says '^error: run\.csv:3: .handle. of .open. is .b., which is not of type .ptr.' 'help:'
prints '0x1 is read'
never_prints '0x2|^rvtrace:'

# An earlier report gives way only to a complete one.
echo '{"type":"summary"}' >report
echo read | exits 125 check --format json --output report -
[[ $(<report) == '{"type":"summary"}' && ! -e report.partial ]]

printf 'event ping()\nevent pong()\nproperty prompt { assert always (pong() implies once[0, 1s] ping()) }\n' >timed.rv
printf 'event,time\nping,2\nping,1\n' | exits 125 rvtrace check --spec timed.rv -
says '<stdin>:3: its time is before' 'help: sort'
