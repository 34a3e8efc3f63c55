# shellcheck shell=bash
# A thread that dies while it waits for rvtrace has run nothing unwatched, and holds nobody up.
read -ra backends <<<"${BACKENDS:?}"
build scripts/stress/dies.c
cc -shared -o library.so -x c /dev/null
for backend in "${backends[@]}"; do
    for deed in load exec; do
        # The kernel is slow to move uprobes from one thread to another.
        rounds=$([[ $backend-$deed == ebpf-exec ]] && echo 5 || echo "${ROUNDS:-100}")
        for end in exit exec kill; do
            exits 66 rvtrace --backend "$backend" -- ./dies $deed $end "$rounds"
            prints '^done$'
            says '^rvtrace: 1 error[ ;]' '.accounts. and .ledger.'
            never_says 'watched|lost'
        done
    done
done
