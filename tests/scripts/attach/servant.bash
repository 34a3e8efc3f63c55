# Shared by the scripts that attach to tests/programs/servant.c.
# shellcheck disable=SC2034,SC2153 # The scripts use these, and the runner sets BACKENDS.
read -ra backends <<<"${BACKENDS/auto/inline}"
events=(--spec "$TESTS/specs/servant.rv" --events)
build programs/servant.c

# serve COMMAND...: starts the servant as $servant.
serve() {
    rm -f orders answers
    mkfifo orders answers
    "$@" <orders >answers &
    servant=$! started=$!
    exec 7>orders 8<answers
    read -r -t 20 -u 8 answer
}

# order WORD [NUMBER]: has the servant do something, and waits for its $answer.
order() {
    echo "$*" >&7
    read -r -t 60 -u 8 answer
}

# dismiss: the servant ends well.
dismiss() {
    exec 7>&- 8<&-
    wait "$started"
}

# watch OPTION...: attaches to the servant as $watcher, and waits for the first event in the file `err`.
watch() {
    : >err
    rvtrace "${events[@]}" "$@" --pid "$servant" 2>err 7>&- &
    watcher=$!
    soon grep -q 'tick.*(' err
}

# leave STATUS [SIGNAL]: ends the attachment.
leave() {
    local status=0
    kill "-${2:-TERM}" "$watcher"
    wait "$watcher" || status=$?
    [[ $status == "$1" ]]
}

is_intact() {
    [[ -z $(/usr/bin/python3 "$TESTS/programs/changed_code.py" "$1") ]]
}

is_changed() {
    [[ -n $(/usr/bin/python3 "$TESTS/programs/changed_code.py" "$1") ]]
}

# field NAME: a field of the servant's status.
field() {
    awk -v name="$1:" '$1 == name { print $2 }' "/proc/$servant/status"
}
