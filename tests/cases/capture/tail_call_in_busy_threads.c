// A return address gets its probe while other threads run through it, and in a caller whose own exit is probed.
// rv: event applied() = return apply(..)
// rv: event relayed() = return relay(..)
// counts: applied=4000 relayed=4000
#include "case.h"
PROBED long twice(long n) { return 2 * n; }
PROBED long apply(long (*function)(long), long n) { return function(n); }
PROBED long relay(long n) { long result = apply(twice, n); KEEP_FRAME(); return result; }
static void *work(void *unused) { for (long i = 0; i < 1000; i++) if (relay(i) != 2 * i) abort(); return NULL; }
int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}
