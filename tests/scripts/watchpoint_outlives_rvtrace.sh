# shellcheck shell=bash
# The debug registers stay set when rvtrace is killed, and the program runs on all the same.
build programs/counts.c
echo 'event counted() = set counter' >counts.rv
mkfifo input
rvtrace --spec counts.rv -- ./counts <input >out 2>err &
tracer=$!
exec 3>input
soon grep -q ready out
kill -KILL "$tracer"
wait "$tracer" || true
exec 3>&-
soon grep -qx 1001 out
