// Goes through all that needs the tracer: new threads, enough new locks to fill any ring, fork, exec and dlopen.
#include "case.h"
#include <dlfcn.h>
MUTEX(outer); long total;
static void *work(void *unused) {
    for (int i = 0; i < 3000; i++) {
        pthread_mutex_t inner;
        pthread_mutex_init(&inner, NULL);
        LOCK(outer); LOCK(inner); total++; UNLOCK(inner); UNLOCK(outer);
        pthread_mutex_destroy(&inner);
    }
    return NULL;
}
int main(void) {
    puts("started");
    fflush(stdout);
    for (int round = 0; round < 8; round++) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, NULL);
        dlclose(dlopen("libm.so.6", RTLD_NOW));
        if (system("exec true") != 0) return puts("a child failed");
        for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    }
    printf("total %ld\n", total);
}
