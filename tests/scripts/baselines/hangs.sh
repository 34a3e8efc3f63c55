# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A known hang is still told, and a known cycle is not made to hang.
# shellcheck source=tests/scripts/baselines/faults.bash
source "$TESTS/scripts/baselines/faults.bash"
stored=$TESTS/baselines/version_1.baseline
faults -O2
exits 0 rvtrace --baseline "$stored" --on-deadlock kill -- sh -c './faults hang & ./faults hang; wait'
says 'too has a deadlock that is known' '1 known finding'
says 'process [0-9]+ is in a deadlock that the baseline has: thread 1 .* waiting for `c`' 'was killed'
exits 137 rvtrace --baseline "$stored" --on-deadlock kill --format sarif --output report -- ./faults hang
says 'is in a deadlock that the baseline has'
exits 0 rvtrace --baseline "$stored" --confirm -- ./faults inversion
never_says confirmed

echo mutex:hang >rules
./faults hang &
trap 'kill $!' EXIT
soon grep -q '^202 ' "/proc/$!/syscall"
[[ $EUID == 0 || $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0) == 0 ]] || ignore "Yama forbids attaching"
hung=$!
rvtrace --suppressions rules --pid $hung 2>err &
trap 'kill $hung' EXIT
soon grep -q 'is in a deadlock that `mutex:hang` suppresses' err
kill -INT $!
wait $!
says '1 suppressed finding'
