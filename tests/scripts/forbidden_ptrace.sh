# shellcheck shell=bash
build programs/without_ptrace.c
exits 125 ./without_ptrace rvtrace -- touch ran
says 'ptrace' 'help:'
[[ ! -e ran ]]
