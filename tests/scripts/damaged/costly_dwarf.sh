# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Debug information that is given up may hide inlined calls, so the run has a caveat.
cc -Wa,--defsym,LOCATIONS=1,--defsym,COUNT=3000 "$TESTS/../symbols/tests/modules/sources/shared.s" -o app
cat >inner.rv <<'SPEC'
event started() = call main()
event entered(n: i64) = call inner(n)
property never_entered { never entered(_) }
SPEC

exits 0 rvtrace --spec inner.rv -- ./app
says 'the debug information of `.*app` is damaged, so its inlined calls'
