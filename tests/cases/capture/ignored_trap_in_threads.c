// A program that ignores SIGTRAP lives through breakpoints in several threads, and through its own signal.
// rv: event tick() = call tick()
// counts: tick=4000
#include "case.h"
PROBED void tick(void) { KEEP_FRAME(); }
static void *work(void *unused) { for (int i = 0; i < 1000; i++) tick(); return NULL; }
int main(void) {
    pthread_t threads[4];
    signal(SIGTRAP, SIG_IGN);
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    raise(SIGTRAP);
    puts("alive");
}
