// A handler on its own stack calls `exit`, under musl.
// spec: signals
// build: musl-gcc -O2 -g
// expect: unsafe_in_handler
// frames: on_signal
#include "case.h"
static char room[1 << 16];
PROBED void on_signal(int number) { exit(0); }
int main(void) {
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGTERM);
}
