// A declared lock with a C library's layout is stamped, so its address can be used again.
// rv: lock wrapped(l) { layout pthread_mutex_t  acquire = call take(l)  release = call give(l) }
// expect: none
// backends: auto inline ptrace
#include "case.h"
#include <string.h>
MUTEX(outer); pthread_mutex_t slot; int calls;
PROBED void take(pthread_mutex_t *lock) { LOCK(*lock); calls++; }
PROBED void give(pthread_mutex_t *lock) { calls++; UNLOCK(*lock); }
PROBED void forward(void) { memset(&slot, 0, sizeof slot); take(&outer); take(&slot); give(&slot); give(&outer); }
PROBED void backward(void) { memset(&slot, 0, sizeof slot); take(&slot); take(&outer); give(&outer); give(&slot); }
int main(void) { CONCURRENTLY(forward, backward); puts("done"); }
