// The one thread, which must run the agent's errands, is busy with vector registers and a fast timer. It also keeps its
// signal mask and its descriptors.
// attach: 4
// expect: none
#include "case.h"
#include <poll.h>
#include <sys/time.h>
MUTEX(a);
static void tick(int signal) {}
int main(void) {
    sigset_t mask;
    struct pollfd input = {0, POLLIN};
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    int first_free = dup(0);
    close(first_free);
    puts("ready");
    fflush(stdout);
    while (poll(&input, 1, 0) <= 0) {
        double sum = 0;
        for (volatile long n = 0; n < 1000000; n++) sum += n;
        LOCK(a);
        UNLOCK(a);
        sigprocmask(SIG_BLOCK, NULL, &mask);
        if (sum != 499999500000.0 || sigismember(&mask, SIGALRM) || dup(0) != first_free) abort();
        close(first_free);
    }
}
