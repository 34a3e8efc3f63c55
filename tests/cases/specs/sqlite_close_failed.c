// A statement keeps its connection open.
// spec: sqlite
// link: -lsqlite3
// expect: none
// warnings: sqlite_close_failed
#include "case.h"
#include "database.h"
int main(void) { sqlite3 *db = open_database(); prepare(db); sqlite3_close(db); }
