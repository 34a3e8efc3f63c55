// No wait ends early, whether the kernel would restart it or not, and whether its instruction is moved or not.
// attach: 3
// rv: event waited() = return syscall:"*"(..)
// rv: event pinged() = call ping()
// rv: property quiet { never pinged() }
// expect: quiet
#include "attach/inversion.h"
#include <poll.h>
#include <sys/epoll.h>
int ends[2];
PROBED void ping(void) { __asm__ volatile("nop; nop; nop; nop; nop"); }
/* A jump fits only over the `syscall` itself. */
__attribute__((naked)) long cramped(long number) { __asm__("mov %edi, %eax; jmp 1f; 1: syscall; nop; nop; nop; ret"); }
static void *sleep_in(void *which) {
    struct epoll_event event;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    switch ((long)which) {
    case 0: epoll_wait(epoll_create(1), &event, 1, -1); break;
    case 1: sigwaitinfo(&set, NULL); break;
    case 2: sleep(1000); break;
    case 3: read(ends[0], &event, 1); break;
    case 4: poll(NULL, 0, 1000000); break;
    case 5: sigsuspend(&set); break;
    case 6: cramped(34); break;
    }
    abort();
}
int main(void) {
    pthread_t t;
    pipe(ends);
    for (long which = 0; which < 7; which++) pthread_create(&t, NULL, sleep_in, (void *)which);
    KEEP_DOING(ping);
}
