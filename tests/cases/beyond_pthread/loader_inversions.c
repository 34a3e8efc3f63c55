// A constructor and a callback of `dl_iterate_phdr` each take a mutex under one of the loader's locks.
// plugin: libplugin.so
// link: -rdynamic
// expect: lock_order lock_order
// mentions: loader's `registry` `symbols`
// frames: backward
#include "case.h"
#ifdef PLUGIN
extern pthread_mutex_t registry;
__attribute__((constructor)) static void enrol(void) { LOCK(registry); UNLOCK(registry); }
#else
#include <dlfcn.h>
#include <link.h>
MUTEX(registry);
MUTEX(symbols);
static int visit(struct dl_phdr_info *module, size_t size, void *locks) { if (locks) { LOCK(symbols); UNLOCK(symbols); } return 1; }
PROBED void forward(void) { dlopen("./libplugin.so", RTLD_NOW); dl_iterate_phdr(visit, &symbols); KEEP_FRAME(); }
PROBED void backward(void) {
    LOCK(registry); dlopen("libc.so.6", RTLD_NOW); UNLOCK(registry);
    LOCK(symbols); dl_iterate_phdr(visit, NULL); UNLOCK(symbols);
    KEEP_FRAME();
}
// Loading takes long under a tracer, so a semaphore keeps the two apart.
#include <semaphore.h>
sem_t has_loaded;
void first(void) { forward(); sem_post(&has_loaded); }
void second(void) { sem_wait(&has_loaded); backward(); }
int main(void) { sem_init(&has_loaded, 0, 0); CONCURRENTLY(first, second); }
#endif
