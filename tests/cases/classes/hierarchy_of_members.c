// A try-lock is never against the order, and two sites are reported once for all their locks.
// rv: import locks
// rv: lock order registry < Account.mutex
// rv: lock order Account.mutex < "log_*"
// expect: lock_hierarchy
// frames: backward
// not-frames: trying
// bindings: held=log_errors wanted=account.mutex
// build: musl-gcc -O2 -g -static
#include "case.h"
MUTEX(registry); MUTEX(log_errors);
typedef struct account { long balance; pthread_mutex_t mutex; } Account;
PROBED void trying(Account *a) { LOCK(a->mutex); if (!pthread_mutex_trylock(&registry)) UNLOCK(registry); UNLOCK(a->mutex); }
PROBED void backward(Account *a) { NEST(log_errors, a->mutex); }
int main(void) {
    for (int i = 0; i < 100; i++) { Account *a = calloc(1, sizeof *a); trying(a); backward(a); }
}
