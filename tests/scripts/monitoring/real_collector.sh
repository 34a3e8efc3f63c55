# shellcheck shell=bash
# A real collector takes a violation, and finds each field where the conventions have it.
rotel=$TESTS/../target/rotel/bin/rotel-agent
[[ -x $rotel ]] || ignore "needs an OTLP receiver: scripts/install-otlp-receiver"
# shellcheck source=tests/scripts/monitoring/peers.bash
source "$TESTS/scripts/monitoring/peers.bash"

# Its two addresses must differ, and it does not say which ports it got.
peer "$rotel" start --otlp-grpc-endpoint 127.0.0.2:0 --otlp-http-endpoint 127.0.0.1:0 \
    --exporter blackhole --debug-log logs --debug-log-verbosity detailed >received 2>&1
listens() {
    port=$(awk -v own="$(readlink "/proc/${peers[0]}"/fd/*)" \
        '$2 ~ /^0100007F:/ && $4 == "0A" && index(own, "[" $10 "]") { print substr($2, 10) }' /proc/net/tcp)
    [[ -n $port ]]
}
soon listens

export OTEL_RESOURCE_ATTRIBUTES=deployment.environment.name=a%20b,service.name=other OTEL_SERVICE_NAME=shop
start --format json --otlp "http://127.0.0.1:$((16#$port))" -- ./handles invert wait
soon shows 'otlp_sent_records_total 1'
finish 66
soon grep -q '^Flags' received
cp received out
field() { grep -Eom1 "\"$1\":\"?[0-9a-z]+" err | sed -n '1s/.*[:"]//p'; }
prints '^SeverityNumber: .*ERROR\(17\)' '^EventName: rvtrace.violation' '^Body: Str\(.first. and .second. are taken in' \
    'service.name: Str\(shop\)' 'deployment.environment.name: Str\(a b\)' "host.name: Str\($(uname -n)\)" \
    'rvtrace.property: Str\(lock_order\)' "rvtrace.fingerprint: Str\($(field fingerprint)\)" \
    "process.pid: Int\($(field pid)\)" 'code.function.name: Str\(nest\)' 'code.file.path: Str\(/.*/handles.c\)' \
    'code.line.number: Int\([0-9]+\)' 'rvtrace.witness: Slice\(Map\(' 'event:Str\(acquire\)' '^nest_later \(' \
    'rvtrace.build_ids: Map\(.*handles:Str\([0-9a-f]{16,}\)'
never_prints 'backwards|args:'
