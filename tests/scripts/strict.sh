# shellcheck shell=bash
build cases/locks/gate_lock.c
exits 0 rvtrace -- ./gate_lock
says 'note\[lock_order_latent\]'
exits 66 rvtrace --strict -- ./gate_lock

build cases/hazards/exit_locked.c
exits 3 rvtrace -- ./exit_locked
says 'warning\[exit_locked\]'
exits 66 rvtrace --strict -- ./exit_locked

build cases/locks/consistent_order.c
exits 0 rvtrace --strict -- ./consistent_order
says 'libc\.so'
