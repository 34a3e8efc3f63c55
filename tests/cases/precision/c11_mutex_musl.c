// musl's `mtx_lock` and `mtx_trylock` take a free lock without any call, and `mtx_unlock` is `pthread_mutex_unlock`.
// build: musl-gcc -O2 -g
// expect: lock_order
// warnings: none
#include "case.h"
#include <threads.h>
mtx_t a, b;
static void every_way(mtx_t *m, int is_recursive) {
    for (int round = 0; round < 3; round++) {
        mtx_trylock(m);
        if (mtx_trylock(m) == thrd_success) mtx_unlock(m);
        if (is_recursive) mtx_lock(m), mtx_unlock(m);
        mtx_unlock(m);
    }
}
void forward(void) { mtx_lock(&a); mtx_lock(&b); mtx_unlock(&b); mtx_unlock(&a); }
void backward(void) { mtx_lock(&b); mtx_lock(&a); mtx_unlock(&a); mtx_unlock(&b); }
void alone(void) {
    mtx_t plain, recursive;
    mtx_init(&plain, mtx_plain), mtx_init(&recursive, mtx_plain | mtx_recursive);
    every_way(&plain, 0), every_way(&recursive, 1);
}
int main(void) {
    mtx_init(&a, mtx_plain), mtx_init(&b, mtx_plain);
    CONCURRENTLY(forward, backward, alone);
}
