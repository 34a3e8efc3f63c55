// `holding` by variable, by block and by value.
// rv: import locks
// rv: event under_ledger(n: i32) = call mark(n, _) if holding(ledger)
// rv: event under_rwlock(n: i32) = call mark(n, _) if holding(rwlock)
// rv: event unguarded(n: i32) = call mark(n, lock) if not holding(lock)
// rv: event nested() = call libc:pthread_mutex_lock(..) if holding(any)
// events: unguarded(1) under_ledger(2) nested() under_ledger(3) under_rwlock(4) unguarded(4)
#include "case.h"
MUTEX(ledger); MUTEX(other); RWLOCK(table);
PROBED void mark(int n, void *lock) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
int main(void) {
    mark(1, &ledger);
    LOCK(ledger); mark(2, &ledger); LOCK(other); mark(3, &other); UNLOCK(other); UNLOCK(ledger);
    pthread_rwlock_rdlock(&table); mark(4, &other); pthread_rwlock_unlock(&table);
}
