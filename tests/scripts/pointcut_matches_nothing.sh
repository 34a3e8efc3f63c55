# shellcheck shell=bash
build cases/locks/consistent_order.c
printf 'import locks\nlock latch(l) { acquire = call latch_take(l)  release = call latch_give(l) }\n' >mine.rv
exits 0 rvtrace --spec mine.rv -- ./consistent_order
says 'latch_take'
