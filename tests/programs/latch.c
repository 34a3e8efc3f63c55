// Uses a lock of its own correctly. TAKE and GIVE are the attributes of the lock's two functions.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

static int first, second, spins;

TAKE void latch_take(int *latch, int patience) {
    while (__atomic_exchange_n(latch, 1, __ATOMIC_ACQUIRE))
        for (int i = 0; i < patience; i++) spins += sched_yield();
}

GIVE void latch_give(int *latch) { __atomic_store_n(latch, 0, __ATOMIC_RELEASE); }

static void *work(void *unused) {
    latch_take(&first, 3);
    latch_give(&first);
    latch_take(&second, 3);
    latch_give(&second);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}
