# shellcheck shell=bash
# Two threads take mutexes from a pool of 4,096.
"$@" sysbench mutex --threads=2 --mutex-locks=$((SCALE * 25000)) run | grep 'total number of events'
