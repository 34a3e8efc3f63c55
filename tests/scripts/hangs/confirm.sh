# shellcheck shell=bash disable=SC2153,SC2016 # The runner sets BACKENDS, and the backticks are the report's.
# A true inversion deadlocks in a rerun that has no output, and a latent one is never rerun.
read -ra backends <<<"$BACKENDS"
build cases/locks/inversion.c
for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --confirm -- sh -c 'echo $$ >>runs; exec ./inversion'
    says '^rvtrace: note: confirmed: the cycle of `(accounts|ledger)` and' 'error\[deadlock\]: 2 threads have hung'
    [[ $(cat out) == "done" && ! -e /proc/$(tail -1 runs) ]]
done
[[ $backend != ebpf ]] || exit 0

build cases/locks/gate_lock.c
exits 0 rvtrace --confirm -- sh -c 'echo run >>gated; ./gate_lock'
never_says confirmed
[[ $(cat gated) == run ]]

exits 66 rvtrace --confirm --format json -- sh -c 'mkdir first && ./inversion'
says '^\{"type":"confirmation","confirmed":false,"cycles":\[\["(accounts|ledger)",.*"reruns":2\}$' '"deadlock":"true"'

exits 125 rvtrace --confirm --pid $$
says "'--confirm' cannot be used with '--pid"
