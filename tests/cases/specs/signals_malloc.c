// A handler allocates, each time that it runs.
// spec: signals
// expect: unsafe_in_handler
// frames: on_signal
// mentions: malloc
#include "case.h"
void *volatile kept;
PROBED void on_signal(int number) { kept = malloc(16); KEEP_FRAME(); }
int main(void) {
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    kept = malloc(8);
    raise(SIGUSR1);
}
