// A thread joins another while holding the lock that the other needs.
// expect: deadlock
// allow: lock_order
// backends: auto
#include "case.h"
MUTEX(a);
static void *worker(void *unused) { usleep(100000); LOCK(a); UNLOCK(a); return NULL; }
static void *owner(void *unused) { pthread_t t; pthread_create(&t, NULL, worker, NULL); LOCK(a); pthread_join(t, NULL); return NULL; }
int main(void) { pthread_t t; pthread_create(&t, NULL, owner, NULL); sleep(2); _exit(0); }
