# shellcheck shell=bash
# rvtrace uses the heap itself, and under --system must still answer the threads that wait for it. New children lose nothing.
attach_to_system --spec heap
for _ in 1 2 3 4 5; do bash -c 'echo {1..9}' >/dev/null; done
detach 0
says '"lost":0'
