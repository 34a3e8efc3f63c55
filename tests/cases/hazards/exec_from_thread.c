// A thread other than the first replaces the process.
// expect: lock_order
// frames: forward backward
#include "case.h"
MUTEX(a); MUTEX(b);
PROBED void forward(void) { NEST(a, b); }
PROBED void backward(void) { NEST(b, a); }
void replace(void) { execl("./app", "app", "again", NULL); }
int main(int argc, char **argv) {
    if (argc == 1) { CONCURRENTLY(forward, replace); return 1; }
    CONCURRENTLY(forward, backward);
    puts("done");
}
