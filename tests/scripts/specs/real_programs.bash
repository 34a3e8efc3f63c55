# What the scripts that try a bundled spec on real programs share.

export PATH=$PATH:/usr/sbin no_proxy='*' GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

# passes SPEC EVENT COMMAND...: the command prints what it does alone, raises this event, and causes no error.
# Each run has a new folder. The report is left in `err`.
passes() {
    local spec=$1 event=$2 top=$PWD alone traced
    alone=$(mktemp -d -p "$top")
    traced=$(mktemp -d -p "$top")
    env -C "$alone" "${@:3}" >expected
    exits 0 env -C "$traced" rvtrace --spec "$spec" --events --format json --output "$top/report" -- "${@:3}" ||
        { grep -v '"type":"event"' report; false; }
    cmp expected out
    grep -q "\"event\":\"$event\"" report || { echo "$3 does not raise $event"; false; }
    grep -v '"type":"event"' report >err
    says '"type":"summary".*"events":[1-9]' '"lost":0'
    never_says '"severity":"error"'
}

# serve [CERTIFICATE]: serves the folder `site` on loopback until the script ends, on the port in the file `port`.
serve() {
    /usr/bin/python3 "$TESTS/scripts/specs/server.py" site "$@" >port 2>server.log &
    server=$!
    trap 'kill "$server"' EXIT
    soon test -s port
}
