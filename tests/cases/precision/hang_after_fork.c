// A fork copies a locked mutex, but not the thread that would unlock it.
// expect: deadlock
// mentions: fork
#include "case.h"
MUTEX(a);
pthread_barrier_t meeting;
void *hold(void *unused) { LOCK(a); pthread_barrier_wait(&meeting); pthread_barrier_wait(&meeting); UNLOCK(a); return NULL; }
int main(void) {
    pthread_t t;
    pthread_barrier_init(&meeting, NULL, 2), pthread_create(&t, NULL, hold, NULL), pthread_barrier_wait(&meeting);
    if (fork() == 0) { alarm(2); LOCK(a); _exit(0); }
    pthread_barrier_wait(&meeting), pthread_join(t, NULL), wait(NULL);
}
