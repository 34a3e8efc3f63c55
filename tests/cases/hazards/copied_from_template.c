// Each copy of a mutex that has been used is a new lock.
// expect: none
// backends: auto inline ptrace
#include "case.h"
#include <string.h>
MUTEX(outer); MUTEX(template); pthread_mutex_t slot;
PROBED void forward(void) { memcpy(&slot, &template, sizeof slot); LOCK(outer); LOCK(slot); UNLOCK(slot); UNLOCK(outer); }
PROBED void backward(void) { memcpy(&slot, &template, sizeof slot); LOCK(slot); LOCK(outer); UNLOCK(outer); UNLOCK(slot); }
int main(void) {
    LOCK(template); UNLOCK(template);
    CONCURRENTLY(forward, backward);
    puts("done");
}
