// A breakpoint that is hit while SIGTRAP is blocked leaves the program's handler and mask as they were.
// rv: event mark(n: i32) = call mark(n)
// events: mark(5) mark(5) mark(0) mark(5)
#include "case.h"
PROBED void mark(int n) { KEEP_FRAME(); }
static void handle(int signal) { mark(signal); KEEP_FRAME(); }
int main(void) {
    sigset_t trap, mask;
    signal(SIGTRAP, handle);
    raise(SIGTRAP);
    __asm__ volatile("int3");
    sigemptyset(&trap); sigaddset(&trap, SIGTRAP); sigprocmask(SIG_BLOCK, &trap, NULL);
    mark(0);
    sigprocmask(SIG_UNBLOCK, &trap, &mask);
    raise(SIGTRAP);
    printf("%d\n", sigismember(&mask, SIGTRAP));
}
