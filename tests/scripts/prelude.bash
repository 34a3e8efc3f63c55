# Read before each script, which runs in an empty folder with rvtrace on its path and $TESTS set.
set -Eeuo pipefail
export LC_ALL=C.UTF-8

show_failure() {
    echo "failed at ${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $BASH_COMMAND"
    cat err 2>/dev/null || true # It also runs for a command in the background, whose status must not change.
}
trap 'show_failure >&2' ERR

# build SOURCE [FLAG]...: compiles a file under tests/ to a program of its name.
build() {
    cc -O2 -g -w -pthread -I"$TESTS/cases" "$TESTS/$1" -o "$(basename "$1" .c)" "${@:2}"
}

# exits STATUS COMMAND...: runs a command, with its streams in the files `out` and `err`.
exits() {
    local status=0
    rm -f out err # A command in the background may still be writing to the old ones.
    "${@:2}" >out 2>err || status=$?
    [[ $status == "$1" ]] || { echo "exit status $status, not $1" >&2; false; }
}

# says PATTERN...: the file `err` matches each extended regular expression.
says() {
    for pattern; do
        grep -Eq -- "$pattern" err || { echo "nothing matches: $pattern" >&2; false; }
    done
}

# prints PATTERN...: as `says`, for the file `out`.
prints() {
    for pattern; do
        grep -Eq -- "$pattern" out || { echo "nothing matches: $pattern"; cat out; false; } >&2
    done
}

never_prints() {
    ! grep -Eq -- "$1" out || { echo "something matches: $1" >&2; false; }
}

# check ARG...: checks a trace against tests/specs/files.rv.
check() {
    rvtrace check --spec "$TESTS/specs/files.rv" "$@"
}

never_says() {
    ! grep -Eq -- "$1" err || { echo "something matches: $1" >&2; false; }
}

# soon COMMAND...: the command succeeds within 20 seconds.
soon() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < deadline))
        sleep 0.005
    done
}

# is_stopped PID: every thread of the process is.
is_stopped() {
    [[ $(grep -hso '^State:.[^Z]' "/proc/$1"/task/*/status | sort -u) == State:?T ]]
}

# freeze PID: stops a process, which runs on for a moment after the signal is sent.
freeze() {
    kill -STOP "$1"
    soon is_stopped "$1"
}

# unprivileged COMMAND...: runs a command as a user other than root.
unprivileged() {
    ((EUID == 0)) || { "$@"; return; }
    [[ -f rvtrace ]] || cp "$(command -v rvtrace)" .
    chmod a+rwx .
    PATH=$PWD:/usr/bin:/bin setpriv --reuid=nobody --regid=nogroup --clear-groups -- "$@"
}

# ignore REASON: shows the test as ignored.
ignore() {
    echo "$1"
    exit 77
}
