// A child started with vfork is watched, and its parent's lock is still held afterwards.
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
    if (vfork() == 0) { execl("./missing", "missing", NULL); execl(argv[0], argv[0], "child", NULL); _exit(127); }
    wait(&status);
    UNLOCK(a);
    printf("child ended with %d\n", WEXITSTATUS(status));
}
