// A child started with posix_spawn is watched, and its parent's lock is still held afterwards.
// expect: lock_order
// warnings: none
// frames: forward backward
#include "case.h"
#include <spawn.h>
MUTEX(a); MUTEX(b);
PROBED void forward(void) { NEST(a, b); }
PROBED void backward(void) { NEST(b, a); }
int main(int argc, char **argv) {
    if (argc > 1) { CONCURRENTLY(forward, backward); return 7; }
    int status;
    LOCK(a);
    pid_t child;
    printf("%d\n", posix_spawn(&child, "./missing", NULL, NULL, argv, environ));
    posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "child", NULL}, environ);
    waitpid(child, &status, 0);
    UNLOCK(a);
    printf("child ended with %d\n", WEXITSTATUS(status));
}
