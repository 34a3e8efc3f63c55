// A column is read after the last row.
// spec: sqlite
// link: -lsqlite3
// expect: none
// warnings: sqlite_column_without_row
#include "case.h"
#include "database.h"
int main(void) {
    sqlite3_stmt *stmt = prepare(open_database());
    while (sqlite3_step(stmt) == SQLITE_ROW) {}
    sqlite3_column_text(stmt, 0);
}
