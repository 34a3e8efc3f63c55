# shellcheck shell=bash
# Compresses on two threads.
[[ -f numbers ]] || seq $((SCALE * 1000000)) >numbers
"$@" zstd -T2 -5 --quiet --stdout numbers | cksum
