build programs/service.c

# watchers: the pids of the processes of rvtrace's that were started in this folder.
watchers() {
    local process
    for process in /proc/[0-9]*; do
        [[ $process/cwd -ef . && $process/exe -ef $(command -v rvtrace) ]] && echo "${process#/proc/}"
    done
    true
}

no_watchers() { [[ -z $(watchers) ]]; }
reported() { grep -Eq -- "$1" err; }

# start ARG...: runs `rvtrace --keep-pid ARG...` in the background, up to its `mark ready`. Sets $program and $watcher.
start() {
    rm -f ready go
    rvtrace --keep-pid "$@" 2>err &
    program=$!
    soon test -e ready
    # shellcheck disable=SC2034 # The scripts use it.
    watcher=$(watchers)
}

# ends STATUS: lets the program past its `await go`.
ends() {
    local status=0
    touch go
    wait "$program" || status=$?
    ((status == $1))
}
