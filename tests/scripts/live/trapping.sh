# shellcheck shell=bash
# That a run needs traps is said once, and takes nothing from its verdicts.
cat >turn.rv <<'SPEC'
event wrote(value: i32) = set turn -> value
property quiet { never wrote(-7) }
SPEC
echo 'int turn; int main(void) { *(volatile int *)&turn = 1; }' | cc -g -xc - -o writer
cp writer other
exits 0 rvtrace --strict --spec turn.rv -- sh -c './writer; ./other'
[[ $(grep -c '^rvtrace: note: .* needs a trap' err) == 1 ]]
says 'no debugger can attach' '^rvtrace: no violations; saw 2 events'
