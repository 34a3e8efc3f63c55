# shellcheck shell=bash disable=SC2153 # The runner sets BACKENDS.
# A process that had hung before the attachment is killed too, which ends the attachment.
read -ra backends <<<"$BACKENDS"
build programs/hangs.c
for backend in "${backends[@]}"; do
    ./hangs mutex &
    soon bash -c "[[ \$(cat /proc/$!/task/*/syscall | grep -c '^202 ') == 2 ]]"
    exits 66 rvtrace --backend "$backend" --on-deadlock core --pid $!
    says '2 threads have hung' "process $! has hung, and was killed; its core file is"
    wait $! || [[ $? == 137 ]]
done
