// A child does not hold the shared mutex that its parent held at the fork, and only waits long for it.
// expect: none
#include "shared.h"
MUTEX(own);
int main(void) {
    pthread_mutex_t *m = map_shared(NULL);
    init_shared(m, 2, PTHREAD_MUTEX_STALLED);
    LOCK(own); LOCK(m[0]);
    if (fork() == 0) { UNLOCK(own); LOCK(m[1]); UNLOCK(m[1]); LOCK(m[0]); UNLOCK(m[0]); _exit(0); }
    UNLOCK(own);
    usleep(1200000);
    UNLOCK(m[0]);
    NEST(m[1], m[0]);
    wait(NULL);
}
