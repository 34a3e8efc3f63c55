# shellcheck shell=bash
doubted() {
    exits 0 check run.csv
    prints '^rvtrace: warning: ' '^rvtrace: no verdict' '^only_when_open +unknown' "$@"
    exits 66 check --strict --format json run.csv
    prints '"type":"caveat"' '"only_when_open":"unknown"'
}
: >run.csv
doubted 'no records'
printf '0.5,read,1\n' >run.csv
doubted 'no record is of an event' 'the trace has .0\.5.'
printf 'open,a,1\nclose,1\nRead,1\n' >run.csv
doubted 'run\.csv:3: .Read. looks like .read.'
printf '%s\n' '{"event":"open","args":[0,1]}' '{"event":"close","args":[1]}' '{"type":"summary","lost":3}' >run.csv
doubted 'lost 3 events'

printf 'open,a,1\nseek,1\nclose,1\n' | exits 0 check --strict -
prints '^only_when_open +true' 'no violations; read 3 events from <stdin>, 1 of them undeclared: .seek.'

printf 'event ping()\nproperty any_time { for each thread match ping()* }\n' >threads.rv
printf 'event,thread\nping,1\n' | exits 66 rvtrace check --strict --spec threads.rv -
prints 'no verdict: no record says which thread'
printf 'event,tid\nping,1\n' | exits 0 rvtrace check --strict --spec threads.rv -

printf 'event ping()\nevent pong()\nproperty prompt { assert always (pong() implies once[0, 1s] ping()) }\n' >timed.rv
printf 'event,timestamp\nping,1\npong,9\n' | exits 66 rvtrace check --strict --spec timed.rv -
prints 'no verdict: .prompt. has a time bound, but no record has a time'
printf 'event,time\nping,1\npong,2\n' | exits 0 rvtrace check --strict --spec timed.rv -
