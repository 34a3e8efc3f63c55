// One handler runs in two threads, on a fortified `printf`.
// spec: signals
// build: cc -O2 -g -D_FORTIFY_SOURCE=2
// expect: unsafe_in_handler
// mentions: __printf_chk
#include "case.h"
PROBED void on_signal(int number) { printf("caught %d\n", number); KEEP_FRAME(); }
static void one(void) { raise(SIGUSR1); }
static void other(void) { pthread_kill(pthread_self(), SIGUSR1); }
int main(void) { signal(SIGUSR1, on_signal); CONCURRENTLY(one, other); }
