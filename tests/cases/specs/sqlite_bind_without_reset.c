// A statement is bound while it runs. `sqlite3_bind_int` jumps to another such function.
// spec: sqlite
// link: -lsqlite3
// expect: sqlite_bind_without_reset
// warnings: none
#include "case.h"
#include "database.h"
int main(void) { sqlite3_stmt *stmt = prepare(open_database()); sqlite3_step(stmt); sqlite3_bind_int(stmt, 1, 7); }
