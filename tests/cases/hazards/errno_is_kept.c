// Probes leave errno alone, also on their slow paths: a new thread and a new pair of locks.
// expect: none
#include "case.h"
MUTEX(a); MUTEX(b);
void work(void) { *(volatile int *)&errno = 1234; NEST(a, b); printf("%d\n", *(volatile int *)&errno); }
int main(void) { CONCURRENTLY(work, work); }
