// The parent is done with one order before it forks the child that uses the other.
// expect: none
// latent: ordered
#include "shared.h"
int main(void) {
    pthread_mutex_t *m = map_shared(NULL);
    init_shared(m, 2, PTHREAD_MUTEX_STALLED);
    NEST(m[0], m[1]);
    if (fork() == 0) { NEST(m[1], m[0]); _exit(0); }
    wait(NULL);
}
