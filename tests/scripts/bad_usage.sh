# shellcheck shell=bash
exits 125 rvtrace
exits 125 rvtrace --no-such-option -- true
says 'no-such-option'
exits 125 rvtrace --format yaml -- true
says 'json'
exits 0 rvtrace --help
grep -q -- --spec out
