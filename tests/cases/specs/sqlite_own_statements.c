// SQLite's own statements lie where the program's did, and a refused close is tried again.
// spec: sqlite
// link: -lsqlite3
// expect: none
// warnings: none
#include "case.h"
#include "database.h"
static int on_row(unsigned kind, void *unused, void *stmt, void *none) { sqlite3_column_int(stmt, 0); return 0; }
int main(void) {
    for (int round = 0; round < 3; round++) {
        sqlite3 *db = open_database();
        sqlite3_blob *blob;
        sqlite3_stmt *stmt;
        sqlite3_finalize(prepare(db));
        for (int i = 0; i < 3; i++) {
            if (sqlite3_blob_open(db, "main", "t", "x", 1, 0, &blob) != SQLITE_OK) abort();
            sqlite3_blob_close(blob);
        }
        sqlite3_finalize(prepare(db));
        sqlite3_trace_v2(db, SQLITE_TRACE_ROW, on_row, NULL);
        sqlite3_exec(db, "select x from t", NULL, NULL, NULL);
        prepare(db);
        while (sqlite3_close(db) == SQLITE_BUSY && (stmt = sqlite3_next_stmt(db, NULL))) sqlite3_finalize(stmt);
    }
}
