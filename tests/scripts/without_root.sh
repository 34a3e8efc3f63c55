# shellcheck shell=bash
build cases/locks/inversion.c
exits 66 unprivileged rvtrace -- sh -c 'id -u; ./inversion'
says 'error\[lock_order\]'
[[ $(head -1 out) != 0 ]]
