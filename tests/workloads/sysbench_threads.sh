# shellcheck shell=bash
# Two threads lock, yield and unlock.
"$@" sysbench threads --threads=2 --time=0 --events=$((SCALE * 150)) run | grep 'total number of events'
