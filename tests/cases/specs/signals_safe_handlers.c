// Handlers that make safe calls, jump out, or run only where the program lets signals in.
// spec: signals
// expect: none
#include "case.h"
#include <setjmp.h>
static sigjmp_buf out;
static void writes(int number) { write(1, "caught\n", 7); if (fork() == 0) exit(0); waitpid(-1, NULL, 0); }
static void jumps(int number) { siglongjmp(out, 1); }
static void prints(int number) { printf("caught %d\n", number); }
int main(void) {
    signal(SIGUSR1, writes);
    raise(SIGUSR1);
    signal(SIGUSR1, jumps);
    if (!sigsetjmp(out, 1)) raise(SIGUSR1);
    puts("out");

    sigset_t blocked, none;
    sigfillset(&blocked);
    sigprocmask(SIG_BLOCK, &blocked, &none);
    signal(SIGUSR1, prints);
    raise(SIGUSR1);
    sigsuspend(&none);

    signal(SIGALRM, prints);
    raise(SIGUSR1);
    sigprocmask(SIG_SETMASK, &none, NULL);
    ualarm(300000, 0);
    select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 2});
}
