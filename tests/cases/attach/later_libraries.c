// A library is loaded and unloaded again and again.
// attach: 4
// plugin: plugin.so
// rv: event served(n: i32) = return serve(_) -> n
// rv: property never_served { never served(43) }
// expect: never_served
#include "attach/inversion.h"
#include <dlfcn.h>
#ifdef PLUGIN
int serve(int n) { __asm__ volatile("mov $0, %%ecx; mov $0, %%ecx; mov $0, %%ecx" ::: "ecx"); return n + 1; }
#else
static void use_plugin(void) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    if (((int (*)(int))dlsym(plugin, "serve"))(42) != 43) abort();
    usleep(5000);
    dlclose(plugin);
}
int main(void) { KEEP_DOING(use_plugin); }
#endif
