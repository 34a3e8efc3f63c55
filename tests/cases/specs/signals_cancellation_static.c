// glibc cancels a thread from a handler of its own, in which the unwinder allocates.
// spec: signals
// build: cc -O2 -g -static
// expect: none
#include "case.h"
static void *waits(void *block) { pthread_cleanup_push(free, block); pause(); pthread_cleanup_pop(1); return NULL; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, waits, malloc(8));
    usleep(60000);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}
