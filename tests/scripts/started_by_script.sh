# shellcheck shell=bash
build cases/locks/inversion.c
printf '#!/bin/sh\n./inversion\necho after\n' >forks
printf '#!/usr/bin/env bash\nexec ./inversion\n' >execs
printf './inversion\n' >no_interpreter_line
chmod +x forks execs no_interpreter_line
for script in forks execs no_interpreter_line; do
    exits 66 rvtrace -- "./$script"
    says 'error\[lock_order\]'
    diff out <("./$script")
done
