# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Rules, a derived event and an interval on SQLite's own shell: live, in a replay, and from the output of --events.
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
cat >rows.rv <<'END'
event stepped(stmt: ptr, status: i32) = return libsqlite3:sqlite3_step(stmt) -> status from outside
event finalized(stmt: ptr) = call libsqlite3:sqlite3_finalize(stmt) from outside
event returned(stmt: ptr, rows: u64)
const ROW = 100

property counting {
    fact rows(stmt, n)
    rule stepped(s, ROW) if not rows(s, _) do add rows(s, 1)
    rule stepped(s, ROW) if rows(s, n) do remove rows(s, n), add rows(s, n + 1)
    rule finalized(s) if rows(s, n) do remove rows(s, n), emit returned(s, n)
}
interval cleanup(s) = stepped(s, 101) before returned(s, _)
property small { rule returned(_, n) if n > 9 -> error "a query returns {n} rows" }
property tidy { never cleanup(_)  severity note }
END
query='with recursive n(i) as (values (1) union all select i + 1 from n where i < 50) select i from n'

for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --spec rows.rv --record run.rec -- sqlite3 :memory: "$query"
    says '^error\[small\]: a query returns 50 rows' 'raises `returned`' '^note\[tidy\]' 'cleanup\(s = 0x' '1 error'
    never_says 'warning|unknown'
    mv err live
    exits 66 rvtrace check --spec rows.rv run.rec
    diff live out
done

exits 66 rvtrace --spec rows.rv --events --format json --output events -- sqlite3 :memory: "$query"
grep -B1 '"event":"returned".*"rows":50.*"derived":true' events | grep -q '"event":"finalized"'
for trace in events run.rec; do
    exits 66 rvtrace check --spec rows.rv --events $trace
    [[ $(grep -c ' derived returned(.*rows = 50' out) == 1 && $(grep -c '^error' out) == 1 ]]
done
exits 0 rvtrace lint --strict rows.rv
