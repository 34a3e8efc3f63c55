# shellcheck shell=bash
# Compresses on two threads.
[[ -f numbers ]] || seq $((SCALE * 800000)) >numbers
"$@" pigz --processes 2 --no-time --stdout numbers | cksum
