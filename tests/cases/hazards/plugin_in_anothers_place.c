// The locks of a library end with it, though the next has its own at the same addresses.
// expect: none
// plugin: libplugin.so
#include "case.h"
#include <dlfcn.h>
#include <semaphore.h>
#ifdef PLUGIN
/* These take no stamp. 1 is a free one of glibc's. */
static pthread_spinlock_t locks[2] = {1, 1};
void nest(int outer) {
    pthread_spin_lock(&locks[outer]);
    pthread_spin_lock(&locks[!outer]);
    pthread_spin_unlock(&locks[!outer]);
    pthread_spin_unlock(&locks[outer]);
}
#else
static sem_t turn;
static void use_plugin(int outer) {
    void *plugin = dlopen("./libplugin.so", RTLD_NOW);
    ((void (*)(int))dlsym(plugin, "nest"))(outer);
    dlclose(plugin);
}
static void first(void) { use_plugin(0); sem_post(&turn); }
static void second(void) { sem_wait(&turn); use_plugin(1); }
int main(void) {
    sem_init(&turn, 0, 0);
    CONCURRENTLY(first, second);
    puts("done");
}
#endif
