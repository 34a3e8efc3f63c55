# Read after tests/scripts/prelude.bash, before each script. $CGROUP is the script's own control group.

# attach ARG...: starts rvtrace, which prints its events as JSON to the file `err`.
attach() {
    rm -f err
    rvtrace --format json --events "$@" 2>err &
    watcher=$!
}

# until_said PATTERN [COMMAND...]: waits until rvtrace has printed a match, running a command each time round.
until_said() {
    until grep -Eqs -- "$1" err; do
        kill -0 "$watcher" || return
        "${@:2}"
        sleep 0.5
    done
}

# attach_to_system ARG...: as `attach`, and waits until events arrive.
attach_to_system() {
    echo 'event ready() = call syscall:umask(mask: i32) if mask == 23' >ready.rv
    attach --system --spec ready.rv "$@"
    until_said '"event":"ready"' umask 027
}

# detach STATUS: ends the attachment, which must exit so.
detach() {
    local status=0
    kill -TERM "$watcher"
    wait "$watcher" || status=$?
    [[ $status == "$1" ]] || { echo "exit status $status, not $1" >&2; false; }
}

# count PATTERN: how many lines of the file `err` match.
count() {
    grep -Ec -- "$1" err || true
}
