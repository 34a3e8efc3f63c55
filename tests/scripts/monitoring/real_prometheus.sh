# shellcheck shell=bash
# Prometheus scrapes a run with the manual's configuration, and the manual's alert fires.
command -v prometheus promtool >/dev/null || ignore "needs Prometheus: scripts/install-packages prometheus"
# shellcheck source=tests/scripts/monitoring/peers.bash
source "$TESTS/scripts/monitoring/peers.bash"
start -- ./handles invert wait

awk '/^```/ { file = file ? "" : named; named = ""; next } file { print > file; next }
     NF { named = match($0, /`[a-z]+\.yml`:$/) ? substr($0, RSTART + 1, RLENGTH - 3) : "" }' "$TESTS/../docs/monitoring.md"
sed -i "s/localhost:9464/$endpoint/; s/15s/100ms/" prometheus.yml
promtool check config prometheus.yml >out
prints 'SUCCESS: 4 rules found'

peer prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:0 2>log
soon grep -q 'Listening on.*127.0.0.1:[1-9]' log
server=$(grep -Eom1 '127\.0\.0\.1:[1-9][0-9]*' log)
finds() {
    curl -fs "http://$server/api/v1/query" --data-urlencode "query=$1" | grep -q '"value"'
}
soon finds 'ALERTS{alertname="RvtraceViolation", alertstate="firing", property="lock_order"}'
soon finds 'rvtrace_lock_acquisitions_total >= 4 and rvtrace_resident_memory_bytes > 0 and up == 1'
finish 66
