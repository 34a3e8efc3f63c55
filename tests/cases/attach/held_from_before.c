// Locks that were taken before the attachment are released during it: one with waiters, one that a condition wait gives
// back, and one that has no owner field. Each release is sound, and the waiters keep their own holds.
// attach: 1
// expect: none
#include "case.h"
MUTEX(contended); MUTEX(guard); RWLOCK(shared);
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile char *const probed = (void *)pthread_mutex_unlock;
static char unprobed;
static void await_attachment(int then) { while (*probed == unprobed) usleep(1000); usleep(then); }
static void *hold(void *unused) {
    LOCK(contended);
    pthread_rwlock_rdlock(&shared);
    await_attachment(200000);
    pthread_rwlock_unlock(&shared);
    UNLOCK(contended);
    pthread_cond_signal(&changed);
    return NULL;
}
static void *wait_early(void *unused) { usleep(50000); LOCK(contended); UNLOCK(contended); return NULL; }
static void *wait_late(void *unused) { await_attachment(100000); pthread_rwlock_wrlock(&shared); pthread_rwlock_unlock(&shared); return NULL; }
static void *await_change(void *unused) { LOCK(guard); pthread_cond_wait(&changed, &guard); UNLOCK(guard); return NULL; }
int main(void) {
    void *(*parts[])(void *) = {hold, wait_early, wait_late, await_change};
    pthread_t t;
    unprobed = *probed;
    for (int i = 0; i < 4; i++) pthread_create(&t, NULL, parts[i], NULL);
    usleep(100000);
    READY_UNTIL_INPUT_ENDS();
}
