# shellcheck shell=bash
# The README shows what `cargo xtask demo` prints. Each line of its first report must be in a real one.
mkdir examples
cp "$TESTS/../examples/bank.c" examples
cc -O2 -g -pthread examples/bank.c -o bank
exits 66 rvtrace -- ./bank

grep -q 'cargo xtask demo' "$TESTS/../README.md"
awk '/^error\[lock_order\]/ { shown = 1 } shown && /^```/ { exit } shown' "$TESTS/../README.md" >shown
[[ -s shown ]]

# Numbers of threads and processes, addresses and times vary.
steady() {
    sed -E 's/(thread|pid|process) [0-9]+/\1 N/g; s/0x[0-9a-f]+/ADDRESS/g; s/[0-9.]+ m?s\b/TIME/g' "$@"
}
steady out err >printed
steady shown | { grep -v '…' || true; } | { grep -vxFf printed || true; } >stale
diff /dev/null stale
