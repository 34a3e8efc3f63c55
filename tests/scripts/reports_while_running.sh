# shellcheck shell=bash
build programs/inverts_then_waits.c
mkfifo input
for format in text json; do
    rvtrace --format $format --output $format -- ./inverts_then_waits <input >/dev/null &
    exec 3>input
    soon grep -qs lock_order $format
    kill -0 $!
    exec 3>&-
    exits 66 wait $!
done
