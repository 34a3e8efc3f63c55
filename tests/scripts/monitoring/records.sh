# shellcheck shell=bash
# What is sent to a collector, and what is not.
# shellcheck source=tests/scripts/monitoring/peers.bash
source "$TESTS/scripts/monitoring/peers.bash"

# The program's own settings turn nothing on.
collector plain 200
export OTEL_EXPORTER_OTLP_ENDPOINT=http://$collector/other OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_LOGS_EXPORTER=otlp
export OTEL_EXPORTER_OTLP_HEADERS='authorization=Bearer%20token' OTEL_EXPORTER_OTLP_COMPRESSION=gzip
exits 66 run -- ./handles leak
[[ ! -e plain.headers ]]

# This violation is found only as the program ends. The value "leaked" is an argument of its witness.
exits 66 run --otlp "http://$collector" -- ./handles leak private-word
soon grep -qsa 'handle 4 is never given back' plain.bodies
grep -qx 'POST /v1/logs' plain.headers
grep -qi '^authorization: Bearer token' plain.headers
grep -qa 'service\.name....handles' <(tr '\n' . <plain.bodies)
exits 1 grep -Ea 'leaked|private-word' plain.bodies
exits 66 run --otlp "http://$collector" --otlp-values -- ./handles leak private-word
soon grep -qa 'handles leak private-word' plain.bodies
grep -qa leaked plain.bodies

# What a baseline knows is counted apart, and is not sent.
run --save-baseline baseline -- ./handles misuse 2>err || [[ $? == 66 ]]
start --spec handles.rv --baseline baseline --otlp "http://$collector" -- ./handles misuse offend 1 wait
soon shows 'excused_total{property="lifecycle",standing="known"} 1' 'otlp_sent_records_total 1' \
    'violations_total{property="lifecycle",severity="error"} 0' 'otlp_pending_records 0' 'memory_sheddings_total 0'
finish 66
exits 1 grep -a 'used while it is free' plain.bodies

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=collector -keyout key -out certificate \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false 2>/dev/null
cat key certificate >secure.pem
collector secure 200
OTEL_EXPORTER_OTLP_CERTIFICATE=key exits 125 run --otlp "https://$collector" -- true
says '.key. has no certificate'

export OTEL_EXPORTER_OTLP_CERTIFICATE=certificate
start --spec handles.rv --otlp "https://$collector" -- ./handles misuse wait
soon shows 'otlp_sent_records_total 1' 'otlp_pending_records 0'
finish 66
never_says collector

# The certificate is not for this name.
start --spec handles.rv --otlp "https://localhost:${collector#*:}" -- ./handles misuse wait
soon grep -q 'is not taking violations: invalid peer certificate' err
kill -KILL "$watcher"
