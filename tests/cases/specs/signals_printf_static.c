// The compiler makes `printf` a `puts`, which allocates in turn.
// spec: signals
// build: cc -O2 -g -static
// expect: unsafe_in_handler
// frames: on_signal
// mentions: puts
#include "case.h"
PROBED void on_signal(int number) { printf("caught\n"); KEEP_FRAME(); }
int main(void) { signal(SIGUSR1, on_signal); raise(SIGUSR1); }
