/* A database in memory, with a table of two rows. */
#include <sqlite3.h>

static sqlite3 *open_database(void) {
    sqlite3 *db;
    sqlite3_open(":memory:", &db);
    sqlite3_exec(db, "create table t(x); insert into t values ('one'), ('two')", NULL, NULL, NULL);
    return db;
}

static sqlite3_stmt *prepare(sqlite3 *db) {
    sqlite3_stmt *stmt;
    sqlite3_prepare_v2(db, "select x, ? from t", -1, &stmt, NULL);
    return stmt;
}
