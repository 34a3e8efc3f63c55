# shellcheck shell=bash
build programs/busy.c
for delay in 0 0.00{1..9} 0.0{10..58..4}; do
    exits 137 timeout 20 rvtrace --backend ptrace -- sh -c "(sleep $delay; kill -KILL \$\$) & while :; do ./busy; done"
done
