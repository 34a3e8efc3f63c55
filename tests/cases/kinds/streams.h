/* The locks that `printf` and `fputs` take inside, against those of a thread that holds a stream for longer. */
#include "case.h"
MUTEX(a);
MUTEX(b);
PROBED void forward(void) {
    flockfile(stdout); printf("%d", 1); LOCK(a); UNLOCK(a); funlockfile(stdout);
    if (ftrylockfile(stderr) == 0) { LOCK(b); UNLOCK(b); funlockfile(stderr); }
    KEEP_FRAME();
}
PROBED void backward(void) { LOCK(a); printf("%d\n", 2); UNLOCK(a); LOCK(b); fflush(stderr); UNLOCK(b); KEEP_FRAME(); }
int main(void) { CONCURRENTLY(forward, backward); }
