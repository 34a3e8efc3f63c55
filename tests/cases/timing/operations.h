/* Each operation ends the waits and holds that the comment beside it lists. */
#include "case.h"

MUTEX(plain);
RWLOCK(table);
pthread_mutex_t recursive;
pthread_spinlock_t spin;
pthread_cond_t never_signalled = PTHREAD_COND_INITIALIZER;
const struct timespec long_ago = {1};

PROBED void operations(void) {
    LOCK(plain);                                                 /* wait */
    pthread_mutex_trylock(&plain);
    pthread_mutex_timedlock(&plain, &long_ago);                  /* wait, which fails */
    pthread_cond_timedwait(&never_signalled, &plain, &long_ago); /* hold */
    UNLOCK(plain);                                               /* hold */

    pthread_mutex_trylock(&recursive);
    LOCK(recursive);                                             /* wait */
    UNLOCK(recursive);
    pthread_rwlock_rdlock(&table);                               /* wait */
    UNLOCK(recursive);                                           /* hold, from under a later one */
    pthread_rwlock_unlock(&table);                               /* hold */

    pthread_spin_lock(&spin);                                    /* wait */
    pthread_spin_unlock(&spin);                                  /* hold */
    KEEP_FRAME();
}

int main(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&recursive, &attributes);
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    operations();
}
