# shellcheck shell=bash
build programs/busy.c
./busy >alone

# The pipe ends when every process has.
killed_after() {
    {
        rvtrace --output report -- ./busy &
        sleep "$1"
        kill -KILL $! 2>/dev/null || true
    } | timeout 20 cat >out
}

# Killed during the launch, rvtrace may leave the program unstarted, but never half done or stopped.
finished=0
for delay in 0 0.00{1..9} 0.0{10..58..4} 0.0{6..9} 0.1{0,2,5} 0.{2..5}; do
    killed_after "$delay"
    [[ -s out ]] || continue
    diff alone out
    finished=$((finished + 1))
done
((finished > 0))
