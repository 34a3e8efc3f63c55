// A forked child, and then its parent, let in for one `select` a signal that the parent blocked.
// spec: signals
// expect: none
#include "case.h"
static void prints(int number) { printf("caught %d\n", number); }
int main(void) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    signal(SIGALRM, prints);
    if (fork()) wait(NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    ualarm(300000, 0);
    select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 5});
}
