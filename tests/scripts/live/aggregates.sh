# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Bounds and queries on SQLite's own shell, live and in a replay.
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
cat >rows.rv <<'END'
import scopes
event stepped(stmt: ptr, status: i32) = return libsqlite3:sqlite3_step(stmt) -> status from outside
event closed() = call libsqlite3:sqlite3_close(..) from outside
const ROW = 100

property rows { let rows = count(stepped(_, ROW)), last = max(status . stepped(_, status))  answer rows, last }
property quiet { assert absent(stepped(..), after(closed())) }
END
cat rows.rv - >flood.rv <<'END'
property flood {
    for each stmt
    let recent = count[0, 1h](stepped(stmt, ROW))
    assert always (stepped(stmt, ROW) implies recent < 50)
    report "{recent} rows in an hour"
}
END
query='with recursive n(i) as (values (1) union all select i + 1 from n where i < 50) select i from n'

for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --spec flood.rv --record run.rec -- sqlite3 :memory: "$query"
    says '^error\[flood\]: 50 rows in an hour' '^answer\[rows\]: rows = 50, last = 101; in process [0-9]+$' '1 error'
    grep '^answer' err >live
    exits 66 rvtrace check --spec flood.rv run.rec
    grep '^answer' out | diff live -
    prints '^error\[flood\]: 50 rows in an hour'
done
exits 0 rvtrace check --spec rows.rv --strict --format json run.rec
prints '^\{"type":"answer","bindings":\{\},"message":"[^"]*","partial":false,"pid":[0-9]+,"property":"rows","values":\{"last":101,"rows":50\}\}$'
exits 0 rvtrace lint --strict flood.rv
