// An old thread's wait asks for its mutex again under another lock.
// attach: 1
// expect: lock_order
// frames: doze
#include "case.h"
MUTEX(guard); MUTEX(other);
pthread_cond_t never = PTHREAD_COND_INITIALIZER;
_Atomic int whose;
PROBED void doze(void) { LOCK(guard); LOCK(other); pthread_cond_timedwait(&never, &guard, &(struct timespec){0}); UNLOCK(other); UNLOCK(guard); }
static void *first(void *unused) { for (;; usleep(2000)) if (!whose) doze(), whose = 1; }
static void *second(void *unused) { for (;; usleep(2000)) if (whose) { NEST(guard, other); whose = 0; } }
int main(void) { pthread_t t; pthread_create(&t, NULL, first, NULL); pthread_create(&t, NULL, second, NULL); usleep(20000); READY_UNTIL_INPUT_ENDS(); }
