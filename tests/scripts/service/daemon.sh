# shellcheck shell=bash
# shellcheck source=tests/scripts/service/watcher.bash
source "$TESTS/scripts/service/watcher.bash"

# The run lasts until the last process has ended, through forks and programs.
exits 0 rvtrace --keep-pid --save-graph graph -- ./service daemon await go load libm.so.6 exec ./service \
    nest await on invert
never_says 'verdict|violations'
touch go

# The graph is saved meanwhile.
has_edge() { rvtrace graph graph --format spec 2>/dev/null | grep -q 'first < second'; }
soon has_edge
touch on
soon no_watchers
says 'error\[lock_order\]' '1 error'
never_says 'not watched'
