# shellcheck shell=bash
exits 127 rvtrace -- ./absent
says 'absent' 'no such program' 'help:'
exits 127 rvtrace -- absent-from-the-path
says 'absent-from-the-path'

touch plain
exits 126 rvtrace -- ./plain
says 'plain' 'help:'
exits 126 rvtrace -- /
