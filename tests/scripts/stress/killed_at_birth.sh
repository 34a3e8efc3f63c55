# shellcheck shell=bash disable=SC2016 # The inner shell expands it.
# Nothing is kept for children that were killed before they could announce themselves.
build scripts/stress/children.c
ulimit -n 200
exits 0 rvtrace --backend inline --strict -- sh -c 'for _ in $(seq 250); do ./children killed; done'
never_says watched
