// Each place that takes the wrong order is reported, though one thread takes the same locks at both.
// expect: lock_order lock_order
// frames: here there backward
#include "case.h"
MUTEX(a); MUTEX(b);
PROBED void here(void) { LOCK(a); LOCK(b); UNLOCK(b); UNLOCK(a); }
PROBED void there(void) { LOCK(a); LOCK(b); UNLOCK(b); UNLOCK(a); }
PROBED void forward(void) { here(); there(); }
PROBED void backward(void) { LOCK(b); LOCK(a); UNLOCK(a); UNLOCK(b); }
int main(void) { CONCURRENTLY(forward, backward); puts("done"); }
