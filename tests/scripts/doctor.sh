# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# What the doctor says is what a run then finds.
exits 0 unprivileged rvtrace doctor
prints '^yes +inline ' '^yes +ptrace ' '^no +any_pid ' '^no +ebpf ' 'why: .*(CAP_BPF|user namespace)' '^no +kprobes .*needs ebpf'
exits 0 unprivileged rvtrace -- true

build programs/without_ptrace.c
exits 0 ./without_ptrace rvtrace doctor --format json
prints '"allowed":false.*a seccomp filter refuses `ptrace`.*"name":"inline"' '"name":"pid","needs":"ptrace"'
exits 125 ./without_ptrace rvtrace -- true
