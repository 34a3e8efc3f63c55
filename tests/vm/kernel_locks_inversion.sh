# shellcheck shell=bash
# Two processes take two mutexes of a kernel module in opposite orders.
[[ -e /proc/planted ]] || insmod /modules/planted.ko
attach_to_system --spec kernel_locks --record run.rec
sh -c 'echo forwards >/proc/planted'
sh -c 'echo backwards >/proc/planted'
until_said '"property":"lock_order"'
detach 66
found=(planted_outer planted_inner '"function":"take_forwards"' '"function":"take_backwards"')
says "${found[@]}"
[[ $(count '"severity":"error"') == 1 ]]

# While that kernel runs, a recording has its names too.
exits 66 rvtrace check --format json --spec kernel_locks run.rec
prints "${found[@]}"
