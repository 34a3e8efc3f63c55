// A barrier in shared memory separates the phases of two processes.
// expect: none
// latent: ordered
#include "shared.h"
int main(void) {
    struct { pthread_mutex_t m[2]; pthread_barrier_t phase; } *s = map_shared(NULL);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&s->phase, &shared, 2);
    init_shared(s->m, 2, PTHREAD_MUTEX_STALLED);
    if (fork() == 0) { pthread_barrier_wait(&s->phase); NEST(s->m[1], s->m[0]); _exit(0); }
    NEST(s->m[0], s->m[1]);
    pthread_barrier_wait(&s->phase);
    wait(NULL);
}
