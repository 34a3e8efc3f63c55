// Workers wait on a condition, and count under its mutex. Four variables fit the debug registers.
// rv: import races
// rv: watch "jobs_*"
// rv: watch is_closed
// expect: none
// warnings: none
#include "case.h"
MUTEX(guard);
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
volatile int jobs_waiting, jobs_done; volatile short jobs_given; volatile char is_closed;
static void *work(void *unused) {
    LOCK(guard);
    for (int left; left = jobs_waiting, !is_closed | (left > 0);) {
        if (left > 0) jobs_waiting--, jobs_done++;
        else pthread_cond_wait(&changed, &guard);
    }
    UNLOCK(guard);
    return NULL;
}
int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 20; i++) { LOCK(guard); jobs_waiting++, is_closed = ++jobs_given == 20; pthread_cond_broadcast(&changed); UNLOCK(guard); }
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    printf("%d\n", jobs_done);
}
