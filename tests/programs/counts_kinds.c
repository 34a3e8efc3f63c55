// Takes three kinds of lock in two threads and a child process.
#include "case.h"
#ifndef HOLD_STREAM
#define HOLD_STREAM flockfile(stdout); funlockfile(stdout);
#endif
RWLOCK(table);
pthread_spinlock_t spin;

void work(void) {
    for (int i = 0; i < 10; i++) { pthread_rwlock_rdlock(&table); pthread_rwlock_unlock(&table); }
    for (int i = 0; i < 2; i++) { pthread_spin_lock(&spin); pthread_spin_unlock(&spin); printf("%d\n", i); }
    HOLD_STREAM
}

int main(void) {
    pthread_spin_init(&spin, 0);
    CONCURRENTLY(work);
    pid_t child = fork();
    work();
    if (child) waitpid(child, NULL, 0);
}
