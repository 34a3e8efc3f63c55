# shellcheck shell=bash
# A process that starts another program just as rvtrace attaches is still there.
read -ra backends <<<"${BACKENDS:?}"
build scripts/stress/children.c
./children again &
program=$!
trap 'kill -KILL $program' EXIT
for backend in "${backends[@]}"; do
    attached=0
    for _ in 1 2 3 4 5; do
        if rvtrace --backend "$backend" --pid $program --duration 10ms 2>err; then
            attached=1
        fi
        never_says 'no such process'
    done
    ((attached))
done
kill -0 $program
