// An inversion that needs no queue is reported once, though other writers could join it.
// expect: lock_order
#include "case.h"
pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; MUTEX(m);
void writer(void) { pthread_rwlock_wrlock(&table); pthread_rwlock_unlock(&table); }
void forward(void) { pthread_rwlock_wrlock(&table); LOCK(m); UNLOCK(m); pthread_rwlock_unlock(&table); }
void backward(void) { LOCK(m); pthread_rwlock_rdlock(&table); pthread_rwlock_unlock(&table); UNLOCK(m); }
int main(void) { CONCURRENTLY(writer, forward, backward); }
