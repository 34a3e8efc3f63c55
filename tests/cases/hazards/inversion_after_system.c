// A child started with system is watched, and its parent's lock is still held afterwards.
// expect: lock_order
// warnings: none
// frames: forward backward
#include "case.h"
MUTEX(a); MUTEX(b);
PROBED void forward(void) { NEST(a, b); }
PROBED void backward(void) { NEST(b, a); }
int main(int argc, char **argv) {
    if (argc > 1) { CONCURRENTLY(forward, backward); return 7; }
    int status;
    LOCK(a);
    status = system("./app child");
    UNLOCK(a);
    printf("child ended with %d\n", WEXITSTATUS(status));
}
