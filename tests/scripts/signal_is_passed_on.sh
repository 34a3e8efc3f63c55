# shellcheck shell=bash
for signal in TERM HUP USR1; do
    rm -f ready
    rvtrace -- sh -c "trap 'exit 9' $signal; touch ready; for i in \$(seq 400); do sleep 0.05; done" 2>report &
    soon test -e ready
    kill -"$signal" $!
    exits 9 wait $!
done
