// Calls `work` until SIGUSR1 makes it fork. Both processes return from the handler.
#include "case.h"
static volatile sig_atomic_t has_forked, is_child, status;
PROBED void work(const char *text) { __asm__ volatile("nop; nop; nop; nop; nop"); }
static void split(int signal) {
    if (fork()) wait((int *)&status);
    else is_child = 1;
    has_forked = 1;
}
int main(void) {
    signal(SIGUSR1, split);
    for (int round = 0; !has_forked; round++) {
        work("on and on");
        if (!round) dprintf(1, "%d\n", getpid());
    }
    /* The attempt has rvtrace read all that has been sent. */
    if (is_child) execl("/dev/null", "null", NULL);
    return status != 0;
}
