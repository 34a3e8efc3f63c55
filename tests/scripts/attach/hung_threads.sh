# shellcheck shell=bash disable=SC2153 # The runner sets BACKENDS.
# Threads that have hung count in the summary, though no probe hears of them.
read -ra backends <<<"$BACKENDS"
build programs/hung.c
coproc { exec ./hung; }
read -r _ <&"${COPROC[0]}"
for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --pid "$COPROC_PID" --duration 1ms
    says '2 threads have hung' 'in [2-4] threads of 1 process'
done
kill "$COPROC_PID"
