# shellcheck shell=bash
# Compresses on two threads.
[[ -f numbers ]] || seq $((SCALE * 1500000)) >numbers
"$@" zstd -T2 -5 --quiet --stdout numbers | cksum
