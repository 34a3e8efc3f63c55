# shellcheck shell=bash
# shellcheck source=tests/scripts/monitoring/peers.bash
source "$TESTS/scripts/monitoring/peers.bash"

# The program has no descriptor more than it has alone.
rvtrace --metrics :0 -- ls /proc/self/fd >watched 2>err
ls /proc/self/fd >alone
diff alone watched

start --format json -- ./handles wait
says '^\{"type":"remark".*metrics are at http://127\.0\.0\.1:'
status() { curl -s -o /dev/null -w '%{http_code}' "$@"; }
[[ $(status "http://$endpoint/") == 404 && $(status -X POST "http://$endpoint/metrics") == 405 ]]
[[ $(status -I "http://$endpoint/metrics?a=b") == 200 ]]

# A port in use is refused before the program starts or a report is touched.
echo old >report
exits 125 rvtrace --metrics "${endpoint#*:}" --output report -- touch ran
says "cannot serve metrics on port ${endpoint#*:} of .127.0.0.1.: Address already in use"
[[ ! -e ran && $(<report) == old ]]

# Idle and garbled connections take few descriptors, keep no scraper out, and do not hold up the end.
for _ in {1..100}; do
    exec {idle}<>"/dev/tcp/${endpoint/://}"
done
printf 'GET /metr' >&"$idle"
printf '\0\377 nonsense\r\n\r\n' >"/dev/tcp/${endpoint/://}"
soon shows 'running_processes 1'
(($(find "/proc/$watcher/fd" -lname 'socket:*' | wc -l) <= 20))
# Its thread takes no signal that is meant for the program.
kill -TERM "$watcher"
exits 143 wait "$watcher"

for bad in '--metrics 65536' '--metrics localhost' '--otlp localhost:4318' '--otlp-values'; do
    # shellcheck disable=SC2086 # An option and its value.
    exits 125 rvtrace $bad -- touch ran
done
[[ ! -e ran ]]

# It serves when attached too.
mkfifo orders
./handles wait invert wait <orders &
program=$! peers+=($!)
exec 4>orders
soon test "/proc/$program/exe" -ef handles
start --pid "$program"
soon shows 'running_processes 1'
is_probed() { [[ -n $(/usr/bin/python3 "$TESTS/programs/changed_code.py" "$program") ]]; }
soon is_probed
echo >&4
soon shows 'violations_total{property="lock_order",severity="error"} 1'
soon has_counted_locks
kill -TERM "$watcher"
finish 66
