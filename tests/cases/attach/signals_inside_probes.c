// A fast timer interrupts the probes, so that stacks have live and dead frames that point into the last runtime.
// attach: 4
// expect: none
#include "case.h"
#include <sys/time.h>
static __thread MUTEX(outer);
static __thread MUTEX(inner);
static void interrupt(int signal) { LOCK(inner); UNLOCK(inner); }
/* It leaves the frames of earlier signals in its array as they are. */
PROBED void rest(void) { char unused[20000]; __asm__ volatile("" ::"r"(unused) : "memory"); usleep(1000); }
static void *work(void *unused) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    for (;; rest()) {
        pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
        for (int i = 0; i < 5000; i++) if (LOCK(outer) || UNLOCK(outer)) abort();
        pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    }
}
int main(void) {
    pthread_t t;
    signal(SIGALRM, interrupt);
    sigblock(sigmask(SIGALRM));
    for (int i = 0; i < 3; i++) pthread_create(&t, NULL, work, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    READY_UNTIL_INPUT_ENDS();
}
