// A thread nests the locks of a library just as it did those of the last at that address, and that is news.
// expect: lock_order
// plugin: libplugin.so
// mentions: accounts ledger
#include "case.h"
#include <dlfcn.h>
#include <semaphore.h>
#ifdef PLUGIN
/* These take no stamp. 1 is a free one of glibc's. */
pthread_spinlock_t accounts = 1, ledger = 1;
#define SPIN(outer, inner) \
    pthread_spin_lock(&outer), pthread_spin_lock(&inner), pthread_spin_unlock(&inner), pthread_spin_unlock(&outer)
void deposit(void) { SPIN(accounts, ledger); }
void audit(void) { SPIN(ledger, accounts); }
#else
static sem_t turn;
static void *plugin;
static void teller(void) {
    for (int round = 0; round < 3; round++) {
        if (plugin) dlclose(plugin);
        plugin = dlopen("./libplugin.so", RTLD_NOW);
        ((step)dlsym(plugin, "deposit"))();
    }
    sem_post(&turn);
}
static void auditor(void) { sem_wait(&turn); ((step)dlsym(plugin, "audit"))(); }
int main(void) {
    sem_init(&turn, 0, 0);
    CONCURRENTLY(teller, auditor);
    puts("done");
}
#endif
