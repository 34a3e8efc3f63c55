# shellcheck shell=bash
# Mining rediscovers the life of a statement. The result passes another good run, and catches misuse while it happens.
build programs/statements.c -lsqlite3
cp "$TESTS/specs/sqlite_calls.rv" .
for seed in 1 2; do
    exits 0 rvtrace --spec sqlite_calls.rv --record "$seed.rec" -- ./statements "$seed"
done
exits 0 rvtrace mine --spec sqlite_calls.rv --output mined.rv 1.rec 2.rec
cp mined.rv out
prints '^import "sqlite_calls.rv"$' 'Each stmt begins with .prepare., and must end with .finalize.' \
    'Each db begins with .open., and must end with .close.' '^property stmt_within_db' \
    '^property bind_alternates_with_reset' '^// Support: [0-9]+ objects, [0-9]+ events, 2 traces'
never_prints 'status|column'
exits 0 rvtrace lint --strict mined.rv

exits 0 rvtrace --strict --spec mined.rv -- ./statements 3
exits 66 rvtrace --spec mined.rv -- ./statements 4 stale
says 'error\[stmt_lifecycle\]: .step. of stmt 0x[0-9a-f]+ comes before its .prepare., or after its .finalize.'
exits 66 rvtrace --spec mined.rv -- ./statements 5 leak
says 'stmt 0x[0-9a-f]+ never gets its .finalize.' 'error\[stmt_within_db\]'

# A recording declares its own events, and may come through a pipe.
rvtrace mine - 2.rec < <(cat 1.rec) >alone.rv
diff <(sed -n '/^$/,$p' alone.rv) <(sed -n '/^$/,$p' mined.rv)
exits 0 rvtrace check --strict --spec alone.rv 1.rec
