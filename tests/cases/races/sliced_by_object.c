// Each table has a lock, which one insertion forgets. Threads may use different tables at once.
// rv: import locks
// rv: event inserted(table: i32) = call insert(table)
// rv: event cleared() = call clear_all()
// rv: property one_writer { for each table  never concurrent(inserted(table), inserted(table))  report "table {table} is shared" }
// rv: property no_clearing { for each table  never concurrent(cleared(), inserted(table))  severity warning }
// rv: property only_third { never concurrent(inserted(3), inserted(3) | cleared()) }
// expect: one_writer
// warnings: no_clearing
// bindings: table=2
// mentions: shared
// frames: careful careless
#include "case.h"
pthread_mutex_t locks[4]; RWLOCK(all);
PROBED void insert(int table) { KEEP_FRAME(); }
PROBED void clear_all(void) { KEEP_FRAME(); }
PROBED void careful(int table) { pthread_rwlock_rdlock(&all); LOCK(locks[table]); insert(table); UNLOCK(locks[table]); pthread_rwlock_unlock(&all); }
PROBED void careless(int table) { insert(table); KEEP_FRAME(); }
void first(void) { careful(1); careful(2); careful(3); }
void second(void) { careful(3); careless(0); careless(2); }
void third(void) { pthread_rwlock_wrlock(&all); clear_all(); pthread_rwlock_unlock(&all); }
int main(void) { CONCURRENTLY(first, second, third); }
