# shellcheck shell=bash
# A process that is hitting breakpoints when the run ends goes on untraced.
build scripts/ptrace/outlives.c
for _ in $(seq 10); do
    rvtrace --backend ptrace -- ./outlives 2>err | timeout 20 cat >out
    prints '^traced, then let go$'
    unprivileged rvtrace --backend ptrace -- ./outlives shut 2>err | timeout 20 cat >out
    prints '^traced, then let go$'
done
