/* A pair that one thread swaps and another resets. Every access holds the lock. */
#include "case.h"
MUTEX(guard); volatile long x = 1, y = 2;
PROBED void swap(void) {
    LOCK(guard);
    long old = x;
    x = y;
    y = old;
    UNLOCK(guard);
}
