// The inversion is in a library that is loaded late, and unloaded before the end.
// expect: lock_order
// plugin: libplugin.so
// lines: deposit:10 audit:11
// mentions: accounts ledger
#include "case.h"
#include <dlfcn.h>
#ifdef PLUGIN
MUTEX(accounts); MUTEX(ledger);
void deposit(void) { NEST(accounts, ledger); }
void audit(void) { NEST(ledger, accounts); }
#else
int main(void) {
    void *plugin = dlopen("./libplugin.so", RTLD_NOW);
    CONCURRENTLY((step)dlsym(plugin, "deposit"), (step)dlsym(plugin, "audit"));
    dlclose(plugin);
    puts("done");
}
#endif
