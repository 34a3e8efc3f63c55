# shellcheck shell=bash
# A debugger that runs under rvtrace reaches its breakpoints, also where a uprobe would be.
build programs/followed.c
exits 0 rvtrace --backend ebpf --spec heap -- ./followed debug
prints '^breakpoint reached$'
says 'is not watched: ptrace is refused'
never_says 'could not be delivered'
