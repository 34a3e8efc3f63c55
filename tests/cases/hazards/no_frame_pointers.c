// Stacks pass through inlined calls, large frames and frames of variable size.
// expect: lock_order
// build: cc -O2 -g -fomit-frame-pointer
// lines: inlined:7 large:8 variable:9 forward:10 backward:11
#include "case.h"
MUTEX(a); MUTEX(b);
static inline __attribute__((always_inline)) void inlined(void) { NEST(a, b); }
PROBED void large(void) { volatile char pad[3000]; pad[0] = 0; inlined(); }
PROBED void variable(int size) { volatile char pad[size]; pad[0] = 0; large(); KEEP_FRAME(); }
PROBED void forward(void) { variable(100); KEEP_FRAME(); }
PROBED void backward(void) { NEST(b, a); }
int main(void) { CONCURRENTLY(forward, backward); puts("done"); }
