// Every way to get a block, in threads that end with blocks in their caches.
// spec: heap
// build: cc -O2 -g -fno-builtin
// expect: none
#include "case.h"
#include <malloc.h>
static void *churn(void *unused) {
    for (int i = 1; i < 2000; i++) {
        void *block;
        free(calloc(i, 1)); free(memalign(64, i)); free(aligned_alloc(64, 64)); free(valloc(i)); free(strdup("text"));
        if (posix_memalign(&block, 32, i) == 0) free(block);
        block = realloc(realloc(NULL, i), 3 * i);
        if (!realloc(block, -4096)) free(realloc(reallocarray(block, 2, i), 0));
    }
    return NULL;
}
int main(void) {
    pthread_t threads[2];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, churn, NULL);
        churn(NULL);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    }
}
