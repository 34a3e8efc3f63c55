// A connection is closed twice.
// spec: sqlite
// link: -lsqlite3
// expect: sqlite_use_after_close
// warnings: none
#include "case.h"
#include "database.h"
int main(void) { sqlite3 *db = open_database(); sqlite3_close(db); sqlite3_close(db); }
