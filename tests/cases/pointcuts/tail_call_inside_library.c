// A library's tail call to itself has its caller's return address, and is left out all the same.
// plugin: libplugin.so
// rv: event api(name: str) = call libplugin:"store_*"(..) from outside let name = function
// rv: event done(name: str) = return libplugin:"store_*"(..) from outside let name = function
// events: api(store_open) done(store_open) api(store_get) done(store_get) api(store_scan) done(store_scan)
#include "case.h"
#ifdef PLUGIN
PROBED void store_get(void) { puts("get"); KEEP_FRAME(); }
PROBED void store_open(void) { puts("open"); store_get(); }
extern __typeof(store_get) own_get __attribute__((alias("store_get"), visibility("hidden")));
PROBED void store_scan(void) { puts("scan"); own_get(); }
#else
#include <dlfcn.h>
int main(void) {
    void *library = dlopen("./libplugin.so", RTLD_NOW);
    const char *names[] = {"store_open", "store_get", "store_scan"};
    for (volatile int i = 0; i < 3; i++) { ((step)dlsym(library, names[i]))(); KEEP_FRAME(); }
}
#endif
