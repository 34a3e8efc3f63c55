// A declared lock's functions get their probes when their library is loaded.
// rv: import locks
// rv: lock latch(l) { acquire = call libplugin:latch_take(l)  release = call libplugin:latch_give(l) }
// expect: lock_order
// plugin: libplugin.so
// frames: forward backward
#include "case.h"
#include <dlfcn.h>
#ifdef PLUGIN
void latch_take(int *latch) { while (__atomic_exchange_n(latch, 1, __ATOMIC_ACQUIRE)) sched_yield(); }
void latch_give(int *latch) { __atomic_store_n(latch, 0, __ATOMIC_RELEASE); }
#else
MUTEX(m); int latch; void (*take)(int *), (*give)(int *);
PROBED void forward(void) { LOCK(m); take(&latch); give(&latch); UNLOCK(m); }
PROBED void backward(void) { take(&latch); LOCK(m); UNLOCK(m); give(&latch); }
int main(void) {
    void *plugin = dlopen("./libplugin.so", RTLD_NOW);
    take = dlsym(plugin, "latch_take");
    give = dlsym(plugin, "latch_give");
    CONCURRENTLY(forward, backward);
    puts("done");
}
#endif
