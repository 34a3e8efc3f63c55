// A timed lock that gives up holds nothing, so the lock taken next does not come after it.
// expect: none
// warnings: none
#include "case.h"
MUTEX(a); MUTEX(b); _Atomic int held, gave_up;
void holder(void) { LOCK(a); held = 1; while (!gave_up) usleep(1000); UNLOCK(a); NEST(b, a); }
void impatient(void) {
    while (!held) usleep(1000);
    printf("%d\n", pthread_mutex_timedlock(&a, &(struct timespec){0}) == ETIMEDOUT);
    LOCK(b); UNLOCK(b);
    gave_up = 1;
}
int main(void) { CONCURRENTLY(holder, impatient); }
