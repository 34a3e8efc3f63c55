# shellcheck shell=bash
# A process that starts another program just as rvtrace attaches is still there.
read -ra backends <<<"${BACKENDS:?}"
build scripts/stress/children.c
./children again &
program=$!
trap 'kill -KILL $program' EXIT
for backend in "${backends[@]}"; do
    for _ in 1 2 3 4 5; do
        rvtrace --backend "$backend" --pid $program --duration 10ms 2>err || says 'keeps starting other programs'
        never_says 'no such process|none of the functions'
    done
done
kill -0 $program
