# shellcheck shell=bash
build cases/locks/inversion.c -static -s
exits 0 rvtrace -- ./inversion
says 'inversion' 'nothing' 'help:'
never_says 'no violations|clean'

exits 66 rvtrace --strict --format json -- ./inversion
never_says '"lock_order":"(presumably_)?true"'
