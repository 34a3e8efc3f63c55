/* A hundred threads take a lock every few milliseconds. For each line of input it prints, in milliseconds, the most by
 * which any of them has been late since the last. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 100, PERIOD = 4000000 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_long longest;

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *work(void *unused) {
    for (long due = now();;) {
        due += PERIOD;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        long late = now() - due, before = longest;
        while (late > before && !atomic_compare_exchange_weak(&longest, &before, late));
        if (late > PERIOD) due += late / PERIOD * PERIOD;
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    for (int i = 1; i < THREADS; i++) pthread_create(&thread, NULL, work, NULL);
    while (getchar() != EOF) {
        printf("%f\n", atomic_exchange(&longest, 0) / 1e6);
        fflush(stdout);
    }
}
