// A handler interrupts a `select`. The masks that were set before it unblocked nothing, or were taken back.
// spec: signals
// expect: unsafe_in_handler
// frames: on_signal
// mentions: printf
#include "case.h"
PROBED void on_signal(int number) { printf("caught %d\n", number); KEEP_FRAME(); }
int main(void) {
    sigset_t none, other;
    sigemptyset(&none);
    sigemptyset(&other);
    sigaddset(&other, SIGUSR2);
    signal(SIGALRM, on_signal);
    sigprocmask(SIG_SETMASK, &none, NULL);
    sigprocmask(SIG_BLOCK, &other, NULL);
    sigprocmask(SIG_UNBLOCK, &other, NULL);
    sigprocmask(SIG_SETMASK, &other, NULL);
    sigprocmask(SIG_UNBLOCK, &none, NULL);
    ualarm(300000, 0);
    select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 5});
}
