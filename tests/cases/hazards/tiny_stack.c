// Probes, and taking a stack, fit in the last 2 KiB of the smallest stack that a thread can have.
// expect: lock_order
// link: -Wl,-z,now
// frames: forward backward
#include "case.h"
#include <limits.h>
MUTEX(a); MUTEX(b);
PROBED void forward(void) { NEST(a, b); }
PROBED void backward(void) { NEST(b, a); }
static void *cramped(void *unused) {
    pthread_attr_t own; void *bottom; size_t size;
    pthread_getattr_np(pthread_self(), &own);
    pthread_attr_getstack(&own, &bottom, &size);
    volatile char pad[(char *)__builtin_frame_address(0) - (char *)bottom - 2048];
    pad[0] = 0;
    forward();
    return pad[0] ? NULL : unused;
}
int main(void) {
    pthread_attr_t small; pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    pthread_create(&thread, &small, cramped, NULL);
    usleep(100000);
    backward();
    pthread_join(thread, NULL);
    puts("done");
}
