# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# This kernel is too old for uprobe_multi, so each uprobe is a perf event of its own.
exits 0 rvtrace --strict --backend ebpf -- transfers
exits 66 rvtrace --backend ebpf -- transfers backwards
says 'error\[lock_order\]' '`accounts`' '`ledger`' 'in transfer'
