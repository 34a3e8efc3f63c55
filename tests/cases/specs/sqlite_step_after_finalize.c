// A statement is stepped after its end.
// spec: sqlite
// link: -lsqlite3
// expect: sqlite_use_after_finalize
// warnings: none
// frames: late
#include "case.h"
#include "database.h"
PROBED void late(sqlite3_stmt *stmt) { sqlite3_step(stmt); KEEP_FRAME(); }
int main(void) { sqlite3_stmt *stmt = prepare(open_database()); sqlite3_finalize(stmt); late(stmt); }
