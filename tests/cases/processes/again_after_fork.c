// The parent repeats its order, at the same site, while the child lives.
// expect: lock_order
#include "shared.h"
pthread_mutex_t *m;
int main(void) {
    int turn[2];
    char nothing;
    m = map_shared(NULL);
    init_shared(m, 2, PTHREAD_MUTEX_STALLED);
    if (pipe(turn)) abort();
    for (volatile int round = 0; round < 2; round++) {
        NEST(m[0], m[1]);
        if (round == 0 && fork() == 0) { close(turn[1]); while (read(turn[0], &nothing, 1)); NEST(m[1], m[0]); _exit(0); }
    }
    close(turn[1]);
    wait(NULL);
}
