# shellcheck shell=bash
# The events of bundled specs give the real lifecycles, although some of them keep no order.
cat >user.c <<'END'
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>
int main(int count, char **arguments) {
    sqlite3 *db;
    sqlite3_stmt *statement;
    sqlite3_open(":memory:", &db);
    sqlite3_prepare_v2(db, "select 1", -1, &statement, 0);
    sqlite3_step(statement);
    sqlite3_column_int(statement, 0);
    sqlite3_finalize(statement);
    if (count > 1) sqlite3_step(statement);
    sqlite3_close(db);
    for (int round = 0; round < 9; round++) {
        int low = open("/dev/null", O_RDONLY), high = open("/dev/null", O_RDONLY);
        close(low);
        close(high);
    }
}
END
cc user.c -o user -lsqlite3
queries='create table t(a); insert into t values (1), (2); select * from t; select count(*) from t; delete from t;'
exits 0 rvtrace --spec sqlite --record plain.rec -- sqlite3 :memory: "$queries"
exits 0 rvtrace --spec sqlite --record dump.rec -- sqlite3 :memory: "$queries" .tables .schema .dump
rvtrace specs sqlite | sed '/^property/,$d' >events.rv
for run in plain.rec dump.rec; do
    exits 0 rvtrace mine --spec sqlite "$run" "$run" "$run"
    prints 'Each stmt begins with .sqlite_prepared., and must end with .sqlite_finalized.'
    sed 's/^import sqlite$/import "events.rv"/' out >mined.rv
    exits 0 rvtrace --spec mined.rv -- ./user
    exits 66 rvtrace --spec mined.rv -- ./user stale
    says 'error\[stmt_lifecycle\]: .sqlite_stepped. of stmt'
done

exits 0 rvtrace --spec files --record files.rec -- ./user
exits 0 rvtrace mine --spec files files.rec
prints 'Each fd begins with .files_opened., and must end with .files_closed.'
exits 0 rvtrace mine --spec sqlite plain.rec <(head -c -3 dump.rec)
says 'the recording was cut short'
