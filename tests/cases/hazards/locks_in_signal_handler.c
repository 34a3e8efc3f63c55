// A fast timer makes a handler take locks in the middle of probes.
// expect: none
// warnings: none
#include "case.h"
#include <sys/time.h>
MUTEX(a); MUTEX(b); MUTEX(c); MUTEX(d); volatile sig_atomic_t ticks;
// With breakpoints a tick can outlast the interval, and then `main` would never get to stop the timer.
void tick(int number) { NEST(c, d); if (++ticks == 2000) signal(SIGALRM, SIG_IGN); }
int main(void) {
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (ticks < 2000) NEST(a, b);
    printf("%d %d\n", pthread_mutex_destroy(&a), pthread_mutex_destroy(&d));
}
