// No one lock guards `total`, but each two threads have one in common. `table` has readers and a writer.
// rv: import races
// rv: watch total, table
// expect: none
// warnings: none
// counts: watched=9
#include "case.h"
MUTEX(a); MUTEX(b); MUTEX(c); RWLOCK(guard); volatile long total, table;
#define ADD(first, second) LOCK(first); LOCK(second); total += 1; UNLOCK(second); UNLOCK(first)
static void look(void) { pthread_rwlock_rdlock(&guard); (void)table; pthread_rwlock_unlock(&guard); }
void one(void) { ADD(a, b); look(); }
void two(void) { ADD(b, c); pthread_rwlock_wrlock(&guard); table = 1; pthread_rwlock_unlock(&guard); }
void three(void) { ADD(a, c); look(); }
int main(void) { CONCURRENTLY(one, two, three); }
