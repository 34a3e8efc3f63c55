# shellcheck shell=bash
# The summary counts each kind of lock in all threads and processes, and so does the check of a recording.
# The loader takes a few mutexes.
read -ra backends <<<"${BACKENDS:?}"
build programs/counts_kinds.c

for backend in "${backends[@]}"; do
    exits 0 rvtrace --backend "$backend" --record run.rec -- ./counts_kinds
    says 'lock acquisitions \(rwlock 30, .*stdio_stream 9, .*spinlock 6.*\) in 3 threads of 2 processes'
    exits 0 rvtrace check --spec locks --format json run.rec
    prints '"lock_kinds":\{("mutex":[0-9]+,)?"rwlock":30,"spinlock":6,"stdio_stream":9\}'
done

# A program that never holds a stream for longer than a call has no probe on `printf`.
build programs/counts_kinds.c '-DHOLD_STREAM='
exits 0 rvtrace --backend "${backends[0]}" -- ./counts_kinds
says 'rwlock 30'
never_says stdio_stream
