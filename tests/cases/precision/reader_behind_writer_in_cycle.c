// Two readers would not wait for each other, but for a writer who goes first. It ran before them, and held nothing.
// expect: lock_order
// frames: writer forward backward
#include "case.h"
pthread_rwlock_t table; MUTEX(m);
PROBED void writer(void) { pthread_rwlock_wrlock(&table); pthread_rwlock_unlock(&table); KEEP_FRAME(); }
PROBED void forward(void) { pthread_rwlock_rdlock(&table); LOCK(m); UNLOCK(m); pthread_rwlock_unlock(&table); KEEP_FRAME(); }
PROBED void backward(void) { LOCK(m); pthread_rwlock_rdlock(&table); pthread_rwlock_unlock(&table); UNLOCK(m); KEEP_FRAME(); }
int main(void) {
    pthread_rwlockattr_t writers_first;
    pthread_rwlockattr_init(&writers_first);
    pthread_rwlockattr_setkind_np(&writers_first, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&table, &writers_first);
    CONCURRENTLY(writer, forward, backward);
}
