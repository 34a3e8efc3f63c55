// One thread spins inside the five bytes that a jump replaces, and another is in a signal handler that returns there.
// Both leave once the jump is in, and must find every instruction run once.
// attach: 2
// backends: auto
// rv: event entered() = call held_up(..)
// rv: property quiet { never entered() }
// expect: quiet
#include "case.h"
/* Waits for a word to be other than 0, and returns `n + 1`. */
__attribute__((naked)) int held_up(volatile int *word, int n) {
    __asm__("push %rsi; 1: mov (%rdi), %ecx; jrcxz 1b; pop %rax; inc %eax; ret");
}
static volatile int is_patched;
static volatile unsigned char *const first_byte = (void *)held_up;
static void linger(int signal) { while (!is_patched) usleep(1000); }
static void *work(void *unused) { for (int n = 0;; n++, usleep(1000)) if (held_up(&is_patched, n) != n + 1) abort(); }
static void *observe(void *interrupted) {
    for (;;) {
        usleep(20000);
        pthread_kill(*(pthread_t *)interrupted, SIGUSR1);
        while (*first_byte != 0xe9) usleep(1000);
        is_patched = 1;
        while (*first_byte == 0xe9) usleep(1000);
        is_patched = 0;
    }
}
int main(void) {
    static pthread_t t, interrupted;
    signal(SIGUSR1, linger);
    pthread_create(&t, NULL, work, NULL);
    pthread_create(&interrupted, NULL, work, NULL);
    pthread_create(&t, NULL, observe, &interrupted);
    usleep(100000);
    READY_UNTIL_INPUT_ENDS();
}
