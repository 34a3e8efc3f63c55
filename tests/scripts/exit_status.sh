# shellcheck shell=bash
exits 0 rvtrace -- true
exits 42 rvtrace -- sh -c 'exit 42'
exits 137 rvtrace -- sh -c 'kill -KILL $$'
exits 143 rvtrace -- sh -c 'kill -TERM $$'
