// rv: import locks
// rv: lock order registry < account.mutex
// expect: lock_hierarchy
// frames: backward
// attach: 1
#include "case.h"
MUTEX(registry);
struct account { long balance; pthread_mutex_t mutex; };
PROBED void *backward(void *account) {
    for (struct account *volatile a = account;; usleep(1000)) NEST(a->mutex, registry);
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, backward, calloc(1, sizeof(struct account)));
    READY_UNTIL_INPUT_ENDS();
}
