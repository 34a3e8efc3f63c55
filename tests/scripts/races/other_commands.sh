# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Races replay from a recording. What has no locks to show says so, and gives no verdict.
build cases/races/inconsistent_views.c
build cases/races/environment.c
printf 'import races\nwatch x, y\n' >pair.rv
events='event env_read() = call libc:getenv(..)  event env_write() = call libc:setenv(..)'
echo "import locks  $events" >events.rv
echo "import races  $events  property env_race { never concurrent(env_read(), env_write()) }" >env.rv

replays() {
    exits "$1" rvtrace --spec "$2" --format json --output live --record run.rec -- "$3"
    exits "$1" rvtrace check --spec "$2" --format json run.rec
    diff live out
}
replays 0 pair.rv ./inconsistent_views
prints '"data_race":"true"' '"view_consistency":"false"' '"bindings":\{"l":"guard","x":"x","y":"y"\}'
replays 66 env.rv ./environment
prints '"env_race":"false"'
never_prints data_race

exits 0 rvtrace --spec events.rv --record bare.rec -- ./environment
exits 0 rvtrace check --spec env.rv --format json bare.rec
prints 'the locks of those events are missing' '"env_race":"unknown"'

printf 'env_read\nenv_write\n' >trace.csv
exits 0 rvtrace check --spec env.rv --format json trace.csv
prints '`env_race` is not judged' '"env_race":"unknown"'

exits 0 rvtrace lint --strict env.rv pair.rv
exits 125 rvtrace explain --spec env.rv
says 'it is a `never concurrent`'
exits 0 rvtrace explain --spec pair.rv -- ./inconsistent_views
prints 'x .* watchpoint'
exits 125 rvtrace --spec races -- true
says 'no variable to watch' 'watch balance'
exits 0 rvtrace --spec auto --format json -- true
never_says '(^|[^t])race'
