# shellcheck shell=bash
# PostgreSQL's own functions take two LWLocks in opposite orders. Readers, try-locks and buffers make no cycle.
read -ra backends <<<"${BACKENDS:?}"
build programs/lwlocks.c -shared -fPIC
postgres=(/usr/lib/postgresql/*/bin/postgres)

for backend in "${backends[@]}"; do
    run() { rvtrace --backend "$backend" --strict -- env "SCENARIO=$1" LD_PRELOAD=./lwlocks "${postgres[-1]}" --version; }
    exits 66 run inversion
    says 'error\[lock_order\]: .catalog. and .stats.' 'in forward' 'in backward' 'rvtrace: 1 error;'
    exits 66 run processes
    says 'error\[lock_order\]' 'rvtrace: 1 error;' 'LWLock 4'
    exits 0 run clean
    says 'no violations'
done
