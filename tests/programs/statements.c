// Uses SQLite in a way that a seed chooses. A second argument plants a misuse: `stale`, `leak`, or `sloppy` for rare leaks.
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

static const char *misuse = "";

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql) {
    sqlite3_stmt *stmt;
    if (sqlite3_prepare_v2(db, sql, -1, &stmt, NULL) != SQLITE_OK) exit(1);
    return stmt;
}

static void work(sqlite3 *db) {
    sqlite3_stmt *query = prepare(db, "select x from t limit 2"), *insert = prepare(db, "insert into t values (?)");
    int rows = 1 + rand() % 3;
    for (int row = 0; row < rows; row++) {
        sqlite3_bind_int(insert, 1, row);
        sqlite3_step(insert);
        sqlite3_reset(insert);
    }
    if (strcmp(misuse, "sloppy") || rows < 3 || rand() % 8) sqlite3_finalize(insert);
    while (sqlite3_step(query) == SQLITE_ROW) sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
}

int main(int argc, char **argv) {
    srand(atoi(argv[1]));
    if (argc > 2) misuse = argv[2];
    for (int left = 1; left >= 0; left--) {
        sqlite3 *db;
        if (sqlite3_open(":memory:", &db) || sqlite3_exec(db, "create table t(x)", NULL, NULL, NULL)) return 1;
        for (int rounds = 3 + rand() % 4; rounds > 0; rounds--) work(db);
        sqlite3_stmt *last = prepare(db, "select 1");
        if (left || strcmp(misuse, "leak")) sqlite3_finalize(last);
        if (!left && !strcmp(misuse, "stale")) sqlite3_step(last);
        sqlite3_close_v2(db);
    }
}
